import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import path from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { assistant, message, sse, streamOf, user } from '../support/hars.ts';
import { startRecording, startUpstream } from '../support/recording.ts';
import { Sandbox } from '../support/sandbox.ts';
import { median, percentile } from './statistics.ts';

const REQUESTS = 200;
const TARGET_MS = 5;
/** A real reply takes seconds, during which the recorder parses the request. */
const REPLY_MS = 30;

async function firstByteMs(url, agent, body) {
  const start = performance.now();
  const [response] = await once(
    http.request(`${url}/v1/messages`, { method: 'POST', agent }).end(body),
    'response',
  );
  await once(response, 'readable');
  const elapsed = performance.now() - start;
  await readAll(response);
  return elapsed;
}

/** Requests of 250 KB, in turn straight to a mock API and through `perch record`. */
export async function measure() {
  const box = new Sandbox();
  const agent = new http.Agent({ keepAlive: true });
  try {
    const [first, ...rest] = streamOf(message('Done.'));
    const upstream = await startUpstream(box, async (_request, response) => {
      response.writeHead(200, { 'content-type': 'text/event-stream' }).write(sse([first]));
      await sleep(REPLY_MS);
      response.end(sse(rest));
    });
    const file = path.join(box.home, 'out.har');
    const proxy = await startRecording(box, ['-o', file, '--upstream', upstream.url]);
    const history = Array.from({ length: 60 }, (_, turn) => [
      user(`${turn} const a = "b";\n`.repeat(200)),
      assistant('Go on.'),
    ]).flat();
    const [direct, proxied] = [[], []];
    for (let round = 0; round < REQUESTS; round++) {
      const body = JSON.stringify({
        model: 'claude-sonnet-4-6',
        messages: [...history, user(`Turn ${round}`)],
      });
      direct.push(await firstByteMs(upstream.url, agent, body));
      proxied.push(await firstByteMs(proxy.url, agent, body));
    }
    assert.equal(box.readJson(file).log.entries.length, REQUESTS);
    const row = (name, pick) => ({
      name: `First byte through the recorder, ${name}`,
      unit: 'ms',
      value: pick(proxied),
      baseline: { name: 'direct', value: pick(direct) },
      target: `< ${TARGET_MS} ms more`,
      met: pick(proxied) - pick(direct) < TARGET_MS,
    });
    return [row('median', median), row('90th percentile', (times) => percentile(times, 0.9))];
  } finally {
    agent.destroy();
    await box.close();
  }
}
