// The baseline: Koa, its router and zod, keeping nothing. It echoes each event to a stream, and is
// found through server.json like Perch.
import { mkdirSync, writeFileSync } from 'node:fs';
import Router from '@koa/router';
import Koa from 'koa';
import getRawBody from 'raw-body';
import * as z from 'zod';

const Hook = z.object({
  session_id: z.string().min(1),
  hook_event_name: z.string(),
  prompt: z.string().optional(),
});
const readers = new Set();
const router = new Router()
  .post('/api/live/hook', async (ctx) => {
    const hook = Hook.parse(JSON.parse((await getRawBody(ctx.req, { limit: '16mb' })).toString()));
    for (const reader of readers)
      reader.write(`data: ${JSON.stringify({ session: { lastUserMessage: hook.prompt } })}\n\n`);
    ctx.body = { ok: true };
  })
  .get('/api/live/stream', (ctx) => {
    ctx.respond = false;
    ctx.res.writeHead(200).flushHeaders();
    readers.add(ctx.res);
  });
const server = new Koa().use(router.routes()).listen(0, '127.0.0.1', () => {
  mkdirSync(process.env.PERCH_HOME, { recursive: true });
  writeFileSync(
    `${process.env.PERCH_HOME}/server.json`,
    JSON.stringify({ port: server.address().port, pid: process.pid }),
  );
});
