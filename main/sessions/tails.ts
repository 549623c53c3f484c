import { once } from 'es-toolkit';
import type { Chunk, Item, Transcript } from '../../common/items.ts';
import type { AgentHome, SessionPlace } from '../agents/agent.ts';
import type { SessionRecord } from '../core/record.ts';
import { signalsFromItems } from '../core/signals-from-items.ts';
import { isWorking, leadingStatus } from '../core/state.ts';
import type { Clock } from '../system/clock.ts';
import type { SessionTable } from './table.ts';

// The state needs only a transcript's end, so these bound the work whatever the file's size.
const FIRST_READ_BYTES = 32 * 1024;
const DEEP_READ_BYTES = 2 ** 20;
/** An agent may tell of a first prompt just before its transcript exists. The wait doubles with each search. */
const SEARCH_AGAIN_MS = 250;
const MAX_SUBAGENTS_AT_START = 8;
/** With more sessions than this writing within a few seconds, a reading now and then costs far less than one a line. */
const CROWD = { sessions: 4, withinMs: 5000, readEveryMs: 5000 };

interface Tail {
  /** The watch is on this place, and starts anew if the session turns out to be elsewhere. */
  placeKey: string;
  watch: { check(): void; close(): void } | null;
  found: boolean;
  /** By subagent, and under null the session's own. */
  cursors: Map<string | null, string>;
  searches: number;
  searchAt: number;
  changedAt: number;
  caughtUpAt: number;
  /** The transcripts whose changes wait for a `check`, by their source. */
  putOff: Map<string, { where: AgentHome; transcript: Transcript }>;
}

export interface TranscriptTails {
  /** Reads what is new in a live session's transcript. */
  read(id: string): void;
  /** Reads the session's changes that were put off, if there are any. */
  catchUp(id: string): void;
  /** Takes up the sessions that are new, reads what was put off, and renews the watches. */
  check(): void;
  close(): void;
}

interface Options {
  table: SessionTable;
  homes(): AgentHome[];
  clock: Clock;
  watching: boolean;
  onChange(id: string, changed: Transcript): void;
  onItems?(where: AgentHome, items: Item[]): void;
}

export const placeIn = (home: string, { id, cwd, transcriptPath }: SessionRecord): SessionPlace => ({
  id,
  home,
  cwd,
  file: transcriptPath,
});

function readEnd(
  { agent }: AgentHome,
  transcript: Transcript,
  cursor: string | null,
  isFirst: boolean,
): Chunk[] {
  const read = (lastBytes: number) => [...agent.transcripts.read(transcript, cursor, { lastBytes })];
  try {
    const chunks = read(isFirst ? FIRST_READ_BYTES : DEEP_READ_BYTES);
    const saysNothing = chunks.every(({ items }) => items.every(({ kind }) => kind === 'facts'));
    return isFirst && chunks[0]?.skipped && saysNothing ? read(DEEP_READ_BYTES) : chunks;
  } catch {
    // An unreadable transcript only costs detail: the other sources still give the state.
    return [];
  }
}

/** Turns the ends of live sessions' transcripts into events. */
export function tailTranscripts({
  table,
  homes,
  clock,
  watching,
  onChange,
  onItems,
}: Options): TranscriptTails {
  const tails = new Map<string, Tail>();
  let isCrowded = false;

  function take(where: AgentHome, transcript: Transcript): void {
    const { sessionId, subagentId } = transcript;
    const [record, tail] = [table.records.get(sessionId), tails.get(sessionId)];
    if (!record || record.ended || !tail) return;
    const isOwn = subagentId === null;
    const isFirst = !tail.cursors.has(subagentId);
    const cursor = tail.cursors.get(subagentId) ?? (isOwn ? record.cursor : null);
    // The line that shows a decision's effect must not be skipped.
    const chunks = readEnd(where, transcript, cursor, isFirst && record.activity.decisions.length === 0);
    const next = chunks.at(-1)?.cursor;
    if (next === undefined) return;
    tail.cursors.set(subagentId, next);
    tail.found ||= isOwn;
    const items = chunks.flatMap((chunk) => chunk.items);
    if (items.length > 0 || (isOwn && isFirst)) {
      const now = clock.now();
      const { at, facts, signals } = signalsFromItems(items);
      // A line from the future, written under a wrong clock, would outrank all later evidence.
      for (const signal of signals) signal.at = Math.min(signal.at, now);
      if (isOwn && chunks[0]?.skipped && signals[0]) signals.unshift({ kind: 'gap', at: signals[0].at });
      table.dispatch({
        kind: 'transcript',
        sessionId,
        at: Math.min(at || record.lastActivityAt, now),
        facts: isOwn
          ? { ...facts, transcriptPath: transcript.file ?? undefined, home: record.home ?? where.home }
          : {},
        signals,
        cursor: isOwn ? next : record.cursor,
      });
    }
    onItems?.(where, items);
  }

  function takeAndTell(where: AgentHome, transcript: Transcript): void {
    take(where, transcript);
    onChange(transcript.sessionId, transcript);
  }

  /** While a session works, its hooks bring the news first, so its transcript can wait. */
  const canWait = (record: SessionRecord | undefined) =>
    isCrowded && !!record?.heardHooks && isWorking(record.lastState.state);

  function noteChange(where: AgentHome, transcript: Transcript, tail: Tail): void {
    tail.changedAt = clock.now();
    if (!canWait(table.records.get(transcript.sessionId))) return takeAndTell(where, transcript);
    tail.putOff.set(transcript.source, { where, transcript });
    onChange(transcript.sessionId, transcript);
  }

  function catchUp(id: string): void {
    const tail = tails.get(id);
    if (!tail || tail.putOff.size === 0) return;
    tail.caughtUpAt = clock.now();
    for (const [source, { where, transcript }] of tail.putOff) {
      tail.putOff.delete(source);
      take(where, transcript);
    }
  }

  /** No hook need tell of an interruption, so a transcript waits past the next check only if the agent reports its status. */
  function catchUpIfDue(id: string, { caughtUpAt }: Tail): void {
    const record = table.records.get(id);
    const waitsLonger = record && canWait(record) && leadingStatus(record);
    if (!waitsLonger || clock.now() - caughtUpAt >= CROWD.readEveryMs) catchUp(id);
  }

  function watch(where: AgentHome, record: SessionRecord, tail: Tail): void {
    const place = placeIn(where.home, record);
    const placeKey = JSON.stringify(place);
    if (!watching || placeKey === tail.placeKey) return;
    tail.watch?.close();
    Object.assign(tail, {
      placeKey,
      watch: where.agent.transcripts.watch(place, (changed) => noteChange(where, changed, tail)),
    });
  }

  /** Subagents that were at work before the watch began would otherwise be unknown until they next write. */
  function readRunningSubagents(where: AgentHome, record: SessionRecord): void {
    const { agents, calls, ignoreBeforeMs } = record.activity;
    if (agents.length === 0 && !calls.some(({ delegates }) => delegates)) return;
    const recent = where.agent.transcripts
      .subagents(placeIn(where.home, record))
      .filter(({ modifiedMs }) => modifiedMs > ignoreBeforeMs);
    for (const transcript of recent
      .sort((a, b) => a.modifiedMs - b.modifiedMs)
      .slice(-MAX_SUBAGENTS_AT_START))
      takeAndTell(where, transcript);
  }

  function read(id: string, currentHomes = homes): void {
    const record = table.records.get(id);
    if (!record || record.ended) return;
    catchUp(id);
    const tail = tails.get(id) ?? {
      placeKey: '',
      watch: null,
      found: false,
      cursors: new Map(),
      searches: 0,
      searchAt: 0,
      changedAt: 0,
      caughtUpAt: 0,
      putOff: new Map(),
    };
    tails.set(id, tail);
    const isExpected = record.restored !== null || (record.prompted && record.processes.length > 0);
    const isFirstLook = record.home !== null && tail.searches === 0;
    const searches = !record.transcriptPath && (isExpected || isFirstLook) && clock.now() >= tail.searchAt;
    if (searches) tail.searchAt = clock.now() + SEARCH_AGAIN_MS * 2 ** tail.searches++;

    for (const where of currentHomes()) {
      if (where.agent.id !== record.agent) continue;
      if (record.home === null ? !searches : record.home !== where.home) continue;
      const wasFound = tail.found;
      if (record.home !== null) watch(where, record, tail);
      const transcript = where.agent.transcripts.find(placeIn(where.home, record), searches);
      if (!transcript) continue;
      takeAndTell(where, transcript);
      const current = table.records.get(id) ?? record;
      watch(where, current, tail);
      if (!wasFound) readRunningSubagents(where, current);
      return;
    }
  }

  function drop(id: string): void {
    tails.get(id)?.watch?.close();
    tails.delete(id);
  }

  table.onChange((_, after) => after.ended && drop(after.id));

  return {
    read: (id) => read(id),
    catchUp,
    check() {
      const writing = [...tails.values()].filter(({ changedAt }) => clock.now() - changedAt < CROWD.withinMs);
      isCrowded = writing.length > CROWD.sessions;
      for (const [id, tail] of tails) {
        tail.watch?.check();
        catchUpIfDue(id, tail);
      }
      const currentHomes = once(homes);
      for (const { id, ended, transcriptPath } of table.records.values()) {
        const tail = tails.get(id);
        // The watch on a known path tells when the transcript comes.
        if (!ended && !tail?.found && !(tail?.watch && transcriptPath)) read(id, currentHomes);
      }
    },
    close: () => [...tails.keys()].forEach(drop),
  };
}
