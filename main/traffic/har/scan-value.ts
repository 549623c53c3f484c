import { type Json, objectOf } from '../../../common/json.ts';
import { MAX_NESTING } from '../limits.ts';
import { parseJson } from '../parse-json.ts';
import {
  BACKSLASH,
  CLOSE_LIST,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  OPEN_LIST,
  OPEN_OBJECT,
  QUOTE,
  standsAt,
} from '../ascii.ts';
import type { RepeatedRequests } from './repeated-requests.ts';

/** Where a JSON value ends, and the request body inside it if that was read on the way. */
export interface Extent {
  end: number;
  request: { body: Json; start: number; end: number } | null;
}

const POST_DATA = Buffer.from('"postData"');
const TEXT = Buffer.from('"text"');

/** The position after the closing quote, or -1. */
function endOfString(bytes: Buffer, start: number): number {
  for (let quote = bytes.indexOf(QUOTE, start + 1); quote >= 0; quote = bytes.indexOf(QUOTE, quote + 1)) {
    let backslashes = 0;
    while (bytes[quote - 1 - backslashes] === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return -1;
}

/** Finds the end of the value at `start` by its brackets and quotes alone; `parseValue` judges the rest. */
export function scanValue(
  bytes: Buffer,
  start: number,
  requests: RepeatedRequests,
): Extent | 'unfinished' | 'too deep' {
  let request: Extent['request'] = null;
  let depth = 0;
  let inPostData = false;
  let isBodyNext = false;
  for (let at = start; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      const read: { body: Json; end: number } | null =
        isBodyNext && !request ? requests.read(bytes, at) : null;
      if (read) request = { ...read, start: at };
      if (depth === 2) inPostData = standsAt(bytes, at, POST_DATA);
      isBodyNext = inPostData && depth === 3 && standsAt(bytes, at, TEXT);
      const end = read?.end ?? endOfString(bytes, at);
      if (end < 0) return 'unfinished';
      if (depth === 0) return { end, request };
      at = end - 1;
    } else if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
      if (++depth > MAX_NESTING) return 'too deep';
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) {
      if (--depth <= 0) return { end: depth === 0 ? at + 1 : at, request };
    } else if (depth === 0 && (byte === COMMA || byte === COLON)) return { end: at, request };
  }
  return 'unfinished';
}

/** The value that was scanned. A request body that was read on the way is left out of it, and given apart. */
export function parseValue(
  bytes: Buffer,
  start: number,
  { end, request }: Extent,
): { value: unknown; requestBody: Json | null } {
  if (request) {
    const value = parseJson(
      `${bytes.toString('utf8', start, request.start)}true${bytes.toString('utf8', request.end, end)}`,
    );
    if (objectOf(objectOf(objectOf(value).request).postData).text === true)
      return { value, requestBody: request.body };
  }
  return { value: parseJson(bytes.toString('utf8', start, end)), requestBody: null };
}
