import { once } from 'node:events';
import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type Router from '@koa/router';
import httpError from 'http-errors';
import Koa from 'koa';
import serveFiles from 'koa-static';
import * as z from 'zod';
import { STYLE_POLICY } from '../../common/style-policy.ts';
import { messageOf } from '../../common/errors.ts';
import { createServer } from '../system/http.ts';
import type { HookRoute } from './hook-route.ts';
import { sendJson } from './json-body.ts';

const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
const PAGE_HEADERS = new Map([
  [
    'content-security-policy',
    `default-src 'self'; ${STYLE_POLICY}; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`,
  ],
  ['x-content-type-options', 'nosniff'],
  ['referrer-policy', 'no-referrer'],
]);

interface Options {
  router: Router;
  /** Requests wait for this, so that none gets an answer from before recovery. */
  ready: Promise<HookRoute>;
  rendererDir: string;
  log(message: string): void;
}

type Fail = (response: ServerResponse, error: unknown) => void;

function createApp({ router, rendererDir }: Options, fail: Fail): Koa {
  const app = new Koa();
  // What is left for Koa to report are connections that the other end dropped.
  app.silent = true;
  app.use((ctx, next) => next().catch((error: unknown) => fail(ctx.res, error)));
  app.use(router.routes());
  app.use(
    serveFiles(rendererDir, {
      setHeaders: (response) => response.setHeaders(PAGE_HEADERS),
    }),
  );
  app.use((ctx) => ctx.throw(404, `There is nothing at ${ctx.method} ${ctx.path}.`));
  return app;
}

function answerer(options: Options) {
  const fail: Fail = (response, error) => {
    const status = httpError.isHttpError(error) ? error.status : 500;
    if (status === 500) options.log(`A request failed: ${messageOf(error)}`);
    if (response.headersSent) response.destroy();
    else sendJson(response, { error: messageOf(error) }, status);
  };
  const answerOthers = createApp(options, fail).callback();

  return async (request: IncomingMessage, response: ServerResponse) => {
    try {
      // A foreign Host is a page that rebound its name to this address.
      const { host = '', origin = `http://${host}` } = request.headers;
      if (!LOOPBACK_HOST.test(host) || origin !== `http://${host}`)
        throw httpError(403, 'Perch answers only its own pages and programs on this machine.');
      const answerHook = await options.ready;
      await (answerHook(request, response) ?? answerOthers(request, response));
    } catch (error) {
      fail(response, error);
    }
  };
}

/** Listens on loopback: on `port` if it can be had, otherwise on any free one. */
export async function listen(port: number, options: Options): Promise<{ server: Server; port: number }> {
  const server = createServer(answerer(options));
  const bind = (wanted: number) => once(server.listen(wanted, '127.0.0.1'), 'listening');
  // Besides a taken port, Windows refuses whole ranges with EACCES.
  await bind(port).catch(() => bind(0));
  return { server, port: z.object({ port: z.number() }).parse(server.address()).port };
}
