import { appendFileSync, closeSync, openSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import type { TimelineEntry } from '../../common/session.ts';
import { StoredRecord } from '../core/record.ts';
import { readText } from './files.ts';
import { serialise, type Serialised } from './snapshot.ts';

export const TimelineEntries = z.array(
  z.object({
    at: z.number(),
    kind: z.enum(['session', 'prompt', 'tool', 'ask', 'agent', 'turn', 'error', 'decision']),
    text: z.string(),
  }),
);

export type TimelineRow = [sessionId: string, revision: number, entries: TimelineEntry[]];

/** Changes that are stored together or not at all. */
export interface Batch {
  sessions: Serialised[];
  timeline: TimelineRow[];
  /** The spooled events that are now applied, though their files may still exist. */
  drained?: string[];
}

const Line = z.object({
  sessions: z.array(StoredRecord),
  timeline: z.array(z.tuple([z.string(), z.number(), TimelineEntries])),
  drained: z.array(z.string()).optional(),
});

const fileIn = (perchHome: string) => path.join(perchHome, 'journal-1.jsonl');

/** The batches that had not reached the history. A line that a crash cut short was never answered for. */
export function readJournal(perchHome: string): Batch[] {
  return (readText(fileIn(perchHome)) ?? '').split('\n').flatMap((text) => {
    try {
      const line = Line.parse(JSON.parse(text));
      return [{ ...line, sessions: line.sessions.map(serialise) }];
    } catch {
      return [];
    }
  });
}

/** One append a batch is what lets an event outlive `kill -9` without a database commit of its own. */
export function openJournal(perchHome: string) {
  let descriptor: number | undefined;
  const opened = () => (descriptor ??= openSync(fileIn(perchHome), 'a', 0o600));
  const close = () => {
    if (descriptor !== undefined) closeSync(descriptor);
    descriptor = undefined;
  };
  return {
    append({ sessions, ...rest }: Batch): void {
      // The line feed comes first, so that it also ends a line that was cut short.
      appendFileSync(
        opened(),
        `\n{"sessions":[${sessions.map(({ json }) => json).join(',')}],${JSON.stringify(rest).slice(1)}`,
      );
    },
    clear(): void {
      // Windows cannot truncate a file that is open for appending.
      close();
      writeFileSync(fileIn(perchHome), '', { mode: 0o600 });
    },
    close,
  };
}
