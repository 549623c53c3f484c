import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';

/** A loopback server that closes with the sandbox. It notes each request, then lets `answer` reply or not. */
export async function listen(box, answer, port = 0) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    const body = await text(request).catch(() => null);
    requests.push({ url: request.url, headers: request.headers, body });
    answer(response, body);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  box.onClose(() => server.close().closeAllConnections());
  return { port: server.address().port, requests };
}
