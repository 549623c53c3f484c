import type { IncomingMessage, ServerResponse } from 'node:http';
import httpError from 'http-errors';
import { messageOf } from '../../common/errors.ts';
import { textOf } from '../../common/json.ts';
import { BARE_AGENT } from '../../common/session-id.ts';
import type { Agent } from '../agents/agent.ts';
import type { Delivery } from '../sessions/hook-intake.ts';
import type { Environment } from '../system/environment.ts';
import { isOwnConnection } from '../system/socket-owner.ts';
import { jsonBody, sendJson } from './json-body.ts';
import { hasToken, NEEDS_TOKEN } from './token.ts';

// Nearly every request is a hook, and Koa would cost it a third as much again, so this route goes without.

const ROUTE = /^\/api\/live\/hook(?:\/([^/?]+))?\/?(?:\?|$)/i;

interface Options {
  environment: Environment;
  agents: readonly Agent[];
  token: string;
  receive(delivery: Delivery): void;
  stored(): Promise<void>;
}

/** Gives null for a request that is no hook, and leaves it unanswered. */
export type HookRoute = (request: IncomingMessage, response: ServerResponse) => Promise<void> | null;

function pidIn(header: unknown): number | null {
  return /^\d{1,9}$/.test(String(header)) && Number(header) > 1 ? Number(header) : null;
}

export function hookRoute({ environment, agents, token, receive, stored }: Options): HookRoute {
  const owners = new WeakMap<object, Promise<boolean>>();

  /** Finding a connection's owner is slow, so the installed hook sends the token. */
  function isFromThisUser({ socket }: IncomingMessage): Promise<boolean> {
    const isOwn = owners.get(socket) ?? isOwnConnection(environment, socket);
    owners.set(socket, isOwn);
    return isOwn;
  }

  async function answer(agent: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!hasToken(request, token) && !(await isFromThisUser(request))) throw httpError(401, NEEDS_TOKEN);
    if (!agents.some(({ id }) => id === agent)) throw httpError(404, 'There is no such agent.');
    const { headers } = request;
    const at = Date.now();
    const payload = await jsonBody(request);
    try {
      receive({
        agent,
        payload,
        at,
        pid: pidIn(headers['x-claude-pid'] || headers['x-perch-pid']),
        hookPid: pidIn(headers['x-perch-hook']),
        note: textOf(headers['x-claude-entrypoint']) ?? textOf(headers['x-perch-note']),
        foreign: false,
        spooled: false,
      });
    } catch (error) {
      throw httpError(400, `The event cannot be read: ${messageOf(error)}`);
    }
    await stored();
    sendJson(response, { ok: true });
  }

  return (request, response) => {
    const match = request.method === 'POST' && ROUTE.exec(request.url ?? '');
    return match ? answer(match[1] ?? BARE_AGENT, request, response) : null;
  };
}
