import { once } from 'node:events';
import http from 'node:http';
import { buffer, text } from 'node:stream/consumers';
import { CLI } from './sandbox.ts';

/** A server on loopback in the API's place. `answer` gets each request once its `body` has arrived. */
export async function startUpstream(box, answer) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    request.body = await buffer(request).catch(() => null);
    requests.push(request);
    await answer(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  box.onClose(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

/** Runs `perch record` on a command that only tells the proxy's address, and lasts until `stop`. */
export async function startRecording(box, args, options = {}) {
  const command = ['sh', '-c', 'echo "$ANTHROPIC_BASE_URL"; exec cat >/dev/null 2>&1'];
  const child = box.spawn(process.execPath, [CLI, 'record', ...args, '--', ...command], {
    stdio: 'pipe',
    ...options,
  });
  const [exit, stderr] = [once(child, 'exit'), text(child.stderr)];
  box.onClose(() => child.stdin.destroy());
  const [line] = await once(child.stdout, 'data');
  return {
    child,
    url: String(line).trim(),
    async stop() {
      child.stdin.end();
      return { code: (await exit)[0], stderr: await stderr };
    },
  };
}
