import type { IncomingMessage, ServerResponse } from 'node:http';
import httpError from 'http-errors';
import readBody from 'raw-body';
import { messageOf } from '../../common/errors.ts';

const JSON_TYPE = /^application\/json\s*(;|$)/i;
const MAX_BYTES = 16 * 2 ** 20;
const utf8 = new TextDecoder();

/** A request's JSON. Anything else ends the request with 400, or with 413 past 16 MB. */
export async function jsonBody(request: IncomingMessage): Promise<unknown> {
  const { 'content-type': type = '', 'content-length': length } = request.headers;
  // A web page can post other types without asking first.
  if (!JSON_TYPE.test(type)) throw httpError(400, 'The Content-Type must be application/json.');
  try {
    return JSON.parse(utf8.decode(await readBody(request, { length, limit: MAX_BYTES })));
  } catch (error) {
    // A sender that is still writing would otherwise never get to read the answer.
    request.resume();
    if (httpError.isHttpError(error) && error.status === 413)
      throw httpError(413, 'The body is larger than 16 MB.');
    throw httpError(400, `The body is not valid JSON: ${messageOf(error)}`);
  }
}

export function sendJson(response: ServerResponse, value: unknown, status = 200): void {
  const body = JSON.stringify(value);
  response
    .writeHead(status, {
      'content-type': 'application/json; charset=utf-8',
      'content-length': Buffer.byteLength(body),
    })
    .end(body);
}
