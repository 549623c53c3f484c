import type Router from '@koa/router';
import type { Context, Next } from 'koa';
import * as z from 'zod';
import type { Push, Reply } from '../../common/requests/all.ts';
import { VERSION_HEADER } from '../system/monitor-client.ts';
import { describeIssues } from '../system/handlers.ts';
import type { SessionTable } from '../sessions/table.ts';
import { type Send, streamEvents } from './event-stream.ts';
import { jsonBody, sendJson } from './json-body.ts';
import { hasToken, NEEDS_TOKEN } from './token.ts';

export interface RouteParts {
  token: string;
  table: SessionTable;
  call(name: string, input: unknown): Promise<Reply>;
  /** Returns the function that unsubscribes. */
  listen(listener: (push: Push) => void): () => void;
}

const Call = z.object({ input: z.unknown().optional() });

function sessionEvents({ table, listen }: RouteParts, send: Send): () => void {
  const live = new Set<string>();
  const complete = (sessionId: string) => live.delete(sessionId) && send('session_completed', { sessionId });
  for (const session of table.list().sessions) {
    live.add(session.id);
    send('session_discovered', { session });
  }
  return listen((push) => {
    if (push.name !== 'sessions.changed') return;
    for (const session of push.data.updated) {
      const isNew = session.lifecycle === 'active' && !live.has(session.id);
      if (isNew) live.add(session.id);
      if (live.has(session.id)) send(isNew ? 'session_discovered' : 'session_updated', { session });
      if (session.lifecycle !== 'active') complete(session.id);
    }
    push.data.removed.forEach(complete);
  });
}

export function addRoutes(router: Router, parts: RouteParts): void {
  const { table } = parts;

  function withToken(ctx: Context, next: Next) {
    if (!hasToken(ctx.req, parts.token)) ctx.throw(401, NEEDS_TOKEN);
    ctx.set('cache-control', 'no-store');
    return next();
  }

  router.get('/api/health', (ctx) => {
    sendJson(ctx.res, { status: 'ok' });
  });
  router.get('/api/live/ping', withToken, (ctx) => {
    ctx.set(...VERSION_HEADER);
    ctx.status = 204;
  });
  router.get('/api/live/sessions', withToken, (ctx) => {
    sendJson(ctx.res, table.list());
  });
  router.get('/api/live/sessions/:id', withToken, (ctx) => {
    sendJson(ctx.res, {
      session: table.get(ctx.params.id ?? '') ?? ctx.throw(404, 'There is no such session.'),
    });
  });
  router.get('/api/live/stream', withToken, (ctx) => streamEvents(ctx, (send) => sessionEvents(parts, send)));
  router.get('/api/pushes', withToken, (ctx) =>
    streamEvents(ctx, (send) => parts.listen((push) => send('push', push))),
  );
  router.post('/api/call/:name', withToken, async (ctx) => {
    const body = Call.safeParse(await jsonBody(ctx.req));
    if (!body.success) ctx.throw(400, describeIssues(body.error));
    sendJson(ctx.res, await parts.call(ctx.params.name ?? '', body.data?.input));
  });
}
