import type Router from '@koa/router';
import type { Agent } from '../agents/agent.ts';
import type { Answering } from '../sessions/approvals/answering.ts';
import { jsonBody } from './json-body.ts';

/** The answering hooks prove themselves with a key of their own, in place of the token. */
export function addAnswerRoutes(router: Router, agents: readonly Agent[], answering: Answering): void {
  for (const { hooks } of agents) {
    const agent = hooks?.answering;
    if (!agent) continue;
    router.post(agent.route, async (http) => {
      const hungUp = new AbortController();
      http.res.once('close', () => hungUp.abort());
      const reply = answering.receive(agent, await jsonBody(http.req), hungUp.signal);
      if (reply) http.body = await reply;
      else http.throw(401, "This route is for Perch's own answering hook.");
    });
  }
}
