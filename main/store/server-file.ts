import { rmSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { readJson, writePrivately } from './files.ts';

export const DEFAULT_PORT = 47892;

const ServerFile = z.object({ port: z.number(), token: z.string(), pid: z.number() });
export type ServerFile = z.infer<typeof ServerFile>;

const fileIn = (perchHome: string) => path.join(perchHome, 'server.json');

/** One line with `port` first: the hook reads it with the shell's built-ins. */
export function writeServerFile(perchHome: string, { port, token, pid }: ServerFile): void {
  writePrivately(fileIn(perchHome), `${JSON.stringify({ port, token, pid })}\n`);
}

/** The file outlives a crash, so it is no proof that a monitor runs. */
export function readServerFile(perchHome: string): ServerFile | null {
  return readJson(fileIn(perchHome), ServerFile);
}

export function removeServerFile(perchHome: string): void {
  rmSync(fileIn(perchHome), { force: true });
}
