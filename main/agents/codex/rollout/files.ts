import { closeSync, constants, openSync, readdirSync, readSync, statSync } from 'node:fs';
import path from 'node:path';
import { checksum } from '../../../../common/checksum.ts';
import type { Transcript } from '../../../../common/items.ts';
import { textOf } from '../../../../common/json.ts';
import { joinSessionId, splitSessionId } from '../../../../common/session-id.ts';
import type { SessionPlace } from '../../agent.ts';
import { parseObject } from '../tool-calls.ts';
import { readTitles } from './titles.ts';

// Codex calls a session a thread, and its transcript a rollout: `sessions/YYYY/MM/DD/rollout-TIME-ID.jsonl`.
// A subagent is a thread too. Taking back a prompt starts a further file, `rollout-TIME-ID_OTHER.jsonl`.

const NAME = /^rollout-.*?([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(?:_[\da-f-]{36})?\.jsonl$/;
const DAY_MS = 86_400_000;
/** The fields that say whose a thread is come before the model's long instructions. */
const OPENING_BYTES = 4096;

export interface Opening {
  /** The session that the thread is a subagent or a side chat of. */
  rootId: string | null;
  /** `/side` opens a fork beside its session, in the same terminal. */
  isSideChat: boolean;
  /** Codex started the thread by itself. */
  isInternal: boolean;
  cwd: string | null;
  scripted: boolean;
}

export const sessionIdFor = (threadId: string): string => joinSessionId('codex', threadId);
export const threadIdIn = (file: string): string | null => NAME.exec(path.basename(file))?.[1] ?? null;
export const homeAround = (file: string): string =>
  file.replace(/[/\\](archived_sessions|sessions([/\\]\d+){0,3})[/\\][^/\\]+$/, '');

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

const openings = new Map<string, Opening>();
const scratch = Buffer.alloc(OPENING_BYTES);

/** What a rollout's first line says of its thread, which never changes. Null until that is written. */
export function readOpening(file: string): Opening | null {
  const known = openings.get(file);
  if (known) return known;
  let start: string;
  try {
    const descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      start = scratch.toString('utf8', 0, readSync(descriptor, scratch));
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return null;
  }
  const [line = ''] = start.split('\n', 1);
  if (!start) return null;
  const field = (name: string) =>
    textOf(parseObject(`{${new RegExp(String.raw`"${name}": ?"(?:[^"\\]|\\.)*"`).exec(line)?.[0]}}`)[name]);
  const isSideChat = /"attached_thread": ?true/.test(line);
  const [parent, session] = [field(isSideChat ? 'forked_from_id' : 'parent_thread_id'), field('session_id')];
  const opening = {
    rootId: parent && session && session !== threadIdIn(file) ? session : parent,
    isSideChat,
    isInternal: /"source": ?\{ ?"(subagent|internal)"/.test(line),
    cwd: field('cwd'),
    scripted: ['exec', 'mcp'].includes(field('source') ?? ''),
  };
  if (line !== start || start.length > OPENING_BYTES / 2) openings.set(file, opening);
  return opening;
}

/** Null for whatever is no rollout, is empty or cannot be reached. */
export function transcriptAt(file: string, titles = readTitles(homeAround(file))): Transcript | null {
  const id = threadIdIn(file);
  try {
    const stats = id ? statSync(file, { throwIfNoEntry: false }) : null;
    if (!id || !stats?.isFile() || stats.size === 0) return null;
    const { size: bytes, mtimeMs: modifiedMs, ino } = stats;
    const rootId = readOpening(file)?.rootId;
    return {
      sessionId: sessionIdFor(rootId ?? id),
      subagentId: rootId ? id : null,
      source: rolloutsUpTo(file)[0] ?? file,
      file,
      version: `${ino} ${bytes} ${modifiedMs} ${checksum(titles.get(id) ?? '')}`,
      bytes,
      modifiedMs,
    };
  } catch {
    return null;
  }
}

const filesIn = (folder: string) => namesIn(folder).map((name) => folder + path.sep + name);

function filesUnder(folder: string, depth: number): string[] {
  return namesIn(folder).flatMap((name) => {
    const file = folder + path.sep + name;
    return depth > 0 && /^\d+$/.test(name) ? filesUnder(file, depth - 1) : file;
  });
}

export const allFiles = (home: string): string[] => [
  ...filesUnder(path.join(home, 'sessions'), 3),
  ...filesIn(path.join(home, 'archived_sessions')),
];

/** The files begun at about these times. Codex names folders by a local date, perhaps in another time zone. */
export function filesAround(home: string, ...timesMs: number[]): string[] {
  const days = timesMs.flatMap((ms) => [ms - DAY_MS / 2, ms, ms + DAY_MS / 1.7]);
  const dates = new Set(days.map((ms) => new Date(ms).toISOString().slice(0, 10)));
  return [...dates].flatMap((date) => filesIn(path.join(home, 'sessions', ...date.split('-'))));
}

/** A thread's id is a version 7 UUID, which begins with the time at which it was made. */
export const createdMs = (threadId: string): number =>
  parseInt(threadId.replace('-', '').slice(0, 12), 16) || 0;

/** The id that ends a file's name sorts by age, which its local time need not. */
export const rolloutIdIn = (file: string): string => file.slice(-42, -'.jsonl'.length);

const threadRollouts = (files: string[], threadId: string): string[] =>
  files
    .filter((file) => file.includes(threadId) && threadIdIn(file) === threadId)
    .toSorted((a, b) => (rolloutIdIn(a) < rolloutIdIn(b) ? -1 : 1));

/** The rollout that the thread writes to, of those among `files`. */
export const newestRollout = (files: string[], threadId: string): string | undefined =>
  threadRollouts(files, threadId).at(-1);

const chains = new Map<string, string[]>();

/** The thread's files from its first to this one. */
export function rolloutsUpTo(file: string): string[] {
  const threadId = threadIdIn(file);
  if (!threadId || threadId === rolloutIdIn(file)) return [file];
  const isEarlier = (other: string) => rolloutIdIn(other) < rolloutIdIn(file);
  const chain = chains.get(file) ?? [
    ...threadRollouts(allFiles(homeAround(file)), threadId).filter(isEarlier),
    file,
  ];
  chains.set(file, chain);
  return chain;
}

export function listTranscripts(home: string): Transcript[] {
  const titles = readTitles(home);
  const files = allFiles(home);
  const continued = new Set(files.flatMap((file) => rolloutsUpTo(file).slice(0, -1)));
  return files.flatMap((file) => (!continued.has(file) && transcriptAt(file, titles)) || []);
}

export function findTranscript({ id, home, file }: SessionPlace, everywhere: boolean): Transcript | null {
  const named = file ? transcriptAt(file) : null;
  if (named || (file && !everywhere)) return named;
  const { ownId } = splitSessionId(id);
  const found = newestRollout(everywhere ? allFiles(home) : filesAround(home, createdMs(ownId)), ownId);
  return found ? transcriptAt(found) : null;
}

/** Only a thread that is younger than the session can be its subagent, and ids sort by age. */
export function subagentFiles(files: string[], sessionId: string): string[] {
  const { ownId } = splitSessionId(sessionId);
  return files.filter((file) => (threadIdIn(file) ?? '') > ownId && readOpening(file)?.rootId === ownId);
}

export const findSubagents = ({ id, home }: SessionPlace): Transcript[] =>
  subagentFiles(allFiles(home), id).flatMap((file) => transcriptAt(file) ?? []);
