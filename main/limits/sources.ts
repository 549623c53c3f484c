import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { attempt, sortBy } from 'es-toolkit';
import { checksum } from '../../common/checksum.ts';
import type { WindowReading } from '../../common/limits.ts';
import type { AgentHome } from '../agents/agent.ts';
import { readJson } from '../system/files.ts';
import { realFolder } from '../system/folders.ts';
import { type Reading, readingsIn } from './readings.ts';

// Where readings are, besides the transcripts of live sessions.

const CATCH_UP = { transcripts: 8, lastBytes: 256 * 1024 };
const MAX_NOTE_BYTES = 2 ** 20;
const MAX_SESSIONS = 1000;

/** Where a wrapped status line leaves what it was last given, in one note for each session. */
export const notesFolder = (perchHome: string, home: string): string =>
  path.join(perchHome, 'status-lines', (checksum(realFolder(home)) >>> 0).toString(16));

export function statusLineNotes(perchHome: string, { agent, home }: AgentHome) {
  const folder = notesFolder(perchHome, home);
  const seen = new Map<string, { modifiedMs: number; heard: string[] }>();
  const names = () => attempt(() => readdirSync(folder))[1] ?? [];
  const readStats = (name: string) => attempt(() => statSync(path.join(folder, name)))[1];

  function readNote(name: string): Reading[] {
    const [stats, before] = [name.endsWith('.json') ? readStats(name) : null, seen.get(name)];
    if (!stats?.isFile() || stats.size > MAX_NOTE_BYTES || stats.mtimeMs === before?.modifiedMs) return [];
    const note = readJson(path.join(folder, name), {
      parse: (json) => agent.limits?.statusLine?.decode(json),
    });
    if (!note) return [];
    if (seen.size >= MAX_SESSIONS) seen.clear();
    const asHeard = (window: WindowReading) => JSON.stringify([note.version, window]);
    seen.set(name, { modifiedMs: stats.mtimeMs, heard: note.windows.map(asHeard) });
    // A line is drawn again without a new reply, and then repeats what its session last heard.
    return note.windows
      .filter((window) => !before?.heard.includes(asHeard(window)))
      .map((window) => ({ ...window, atMs: stats.mtimeMs, isFresh: before !== undefined }));
  }

  return {
    folder,
    /** What is new in one note, or in all. */
    read: (name: string | null = null): Reading[] => (name === null ? names() : [name]).flatMap(readNote),
    /** A note names its session and its folder, so it goes once its reading is stored. */
    removeOlderThan(ms: number): void {
      for (const name of names())
        if ((readStats(name)?.mtimeMs ?? Infinity) < ms) attempt(() => rmSync(path.join(folder, name)));
    },
  };
}

/** The readings at the ends of the newest transcripts, whose sessions Perch may not have followed. */
export function missedReadings({ agent, home }: AgentHome): Reading[] {
  if (!agent.limits?.inEveryTranscript || !existsSync(home)) return [];
  return sortBy(attempt(() => agent.transcripts.list(home))[1] ?? [], ['modifiedMs'])
    .slice(-CATCH_UP.transcripts)
    .flatMap((transcript) => attempt(() => [...agent.transcripts.read(transcript, null, CATCH_UP)])[1] ?? [])
    .flatMap(({ items }) => readingsIn(items));
}
