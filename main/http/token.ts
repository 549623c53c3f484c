import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

export const NEEDS_TOKEN = 'This needs the token in server.json, as "Authorization: Bearer TOKEN".';

export function hasToken({ headers }: IncomingMessage, token: string): boolean {
  const given = /^Bearer (.*)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
  return Buffer.byteLength(given) === token.length && timingSafeEqual(Buffer.from(given), Buffer.from(token));
}
