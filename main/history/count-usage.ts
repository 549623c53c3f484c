import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { clamp } from 'es-toolkit';
import type { Item, ItemOf } from '../../common/items.ts';
import { totalTokens } from '../../common/token-usage.ts';
import { type Agent, findAgent } from '../agents/agent.ts';
import type { HistoryDatabase } from './database.ts';
import { saveResponses } from './responses.ts';
import { beginRewrite } from './rewritten.ts';
import { noFacts, noteItem, saveFacts, type SessionFacts } from './sessions.ts';
import {
  addSource,
  changedSources,
  readingProblem,
  responseRows,
  type Source,
  storedValues,
} from './sources.ts';

// Counting usage skips most of each transcript, so it is many times faster than reading the text, and goes first.

/** Batches shrink towards the end, so that all readers finish together. */
const BATCHES = { shareOfRest: 1 / 32, leastBytes: 8e6, mostBytes: 64e6 };
/** Opening a transcript and storing its cursor take about as long as reading this much. */
const FILE_BYTES = 50_000;
/** Each commit rewrites much of the index of responses, but while a long one runs, the other readers get no work. */
const COMMITS = { count: 16, leastBytes: 32e6, mostBytes: 160e6 };

interface UsageJob {
  source: Source;
  cursor: string | null;
  unreadable: number;
}

interface CountedUsage extends UsageJob {
  responses: ItemOf<'response'>[];
  facts: SessionFacts;
  fromStart: boolean;
  restarted: boolean;
  problem: string | null;
}

export type UsageReader = (jobs: UsageJob[]) => Promise<CountedUsage[]>;

function countItem({ responses, facts }: CountedUsage, item: Item): void {
  noteItem(facts, item);
  if (item.kind !== 'response') return;
  // The lines of one response mostly follow each other, and only their final count need travel.
  const last = responses.at(-1);
  if (last?.key !== item.key || last.request !== item.request) return void responses.push(item);
  const gain = totalTokens(item.tokens) - totalTokens(last.tokens);
  if (gain === 0) item.atMs = last.atMs;
  if (gain >= 0) responses[responses.length - 1] = item;
}

async function readUsage(agents: readonly Agent[], job: UsageJob): Promise<CountedUsage> {
  const counted: CountedUsage = {
    ...job,
    responses: [],
    facts: noFacts(),
    fromStart: job.cursor === null,
    restarted: false,
    problem: null,
  };
  try {
    let chunks = 0;
    for (const chunk of findAgent(agents, job.source.agent).transcripts.read(
      job.source.transcript,
      job.cursor,
      { only: 'usage' },
    )) {
      if (chunk.restarted) Object.assign(counted, { fromStart: true, restarted: true, unreadable: 0 });
      counted.cursor = chunk.cursor;
      counted.unreadable += chunk.unreadable;
      chunk.items.forEach((item) => countItem(counted, item));
      if (++chunks % 16 === 0) await yieldToEventLoop();
    }
  } catch (error) {
    counted.problem = readingProblem(error);
  }
  return counted;
}

/** Reads on this thread. */
export const usageReader =
  (agents: readonly Agent[]): UsageReader =>
  async (jobs) => {
    const counted: CountedUsage[] = [];
    for (const job of jobs) counted.push(await readUsage(agents, job));
    await yieldToEventLoop();
    return counted;
  };

/** Returns the transcripts whose text must be read at once. */
function save(database: HistoryDatabase, all: readonly CountedUsage[]): Source[] {
  const needText: Source[] = [];
  const rows = all.flatMap(
    ({ source, responses, facts, fromStart, restarted, cursor, unreadable, problem }) => {
      const { transcript } = source;
      const session = addSource(database, source);
      // Only the text tells which facts came after a deletion, and the user may have deleted during the count.
      const wasDeleted = session.deletedMs !== null;
      if (restarted || wasDeleted) needText.push(source);
      if (restarted) beginRewrite(database, source);
      if (!transcript.isCopy && !wasDeleted)
        saveFacts(database, session.no, facts, fromStart && transcript.subagentId === null);
      database.run(
        'UPDATE sources SET usageVersion = ?, usageCursor = ?, usageUnreadable = ?, problem = ? WHERE name = ?',
        problem ? null : transcript.version,
        cursor,
        unreadable,
        problem,
        transcript.source,
      );
      return responseRows(database, source, session, facts.cwd, responses);
    },
  );
  saveResponses(database, rows);
  return needText;
}

export const sourceBytes = (sources: readonly Source[]): number =>
  sources.reduce((sum, { transcript }) => sum + transcript.bytes + FILE_BYTES, 0);

/**
 * Counts what is new, with each reader working on a batch at a time. Counts are stored with their cursors, so a
 * crash loses nothing. Returns the transcripts that were rewritten or deleted from, whose text must be read at once.
 */
export async function countUsage(
  database: HistoryDatabase,
  sources: readonly Source[],
  readers: (unreadBytes: number) => UsageReader[],
  onProgress: (doneBytes: number, totalBytes: number) => void = () => {},
): Promise<Source[]> {
  const changed = changedSources(database, sources, 'usageVersion');
  const cursors = storedValues<string>(database, changed, 'usageCursor');
  const unreadable = storedValues<number>(database, changed, 'usageUnreadable');
  const queue = changed
    .map((source, index): UsageJob => ({
      source,
      cursor: cursors[index] ?? null,
      unreadable: unreadable[index] ?? 0,
    }))
    .reverse();
  const totalBytes = sourceBytes(changed);
  const commitBytes = clamp(totalBytes / COMMITS.count, COMMITS.leastBytes, COMMITS.mostBytes);
  let needText: Source[] = [];
  const unsaved: CountedUsage[] = [];
  let takenBytes = 0;
  let doneBytes = 0;
  let savedBytes = 0;

  function commit(): void {
    needText = needText.concat(database.write(() => save(database, unsaved.splice(0))));
    savedBytes = doneBytes;
  }

  async function work(read: UsageReader, commits: boolean): Promise<void> {
    while (queue.length > 0) {
      const jobs: UsageJob[] = [];
      const batchBytes = clamp(
        (totalBytes - takenBytes) * BATCHES.shareOfRest,
        BATCHES.leastBytes,
        BATCHES.mostBytes,
      );
      let bytes = 0;
      for (let job; bytes < batchBytes && (job = queue.pop()); bytes += sourceBytes([job.source]))
        jobs.push(job);
      takenBytes += bytes;
      unsaved.push(...(await read(jobs)));
      doneBytes += bytes;
      if (commits && doneBytes - savedBytes > commitBytes) commit();
      onProgress(doneBytes, totalBytes);
    }
  }

  const unread = queue.flatMap(({ cursor, source }) => (cursor === null ? source : []));
  const all = readers(sourceBytes(unread));
  // The last reader is this thread's. Any other would leave its thread idle while it committed.
  const results = await Promise.allSettled(all.map((read) => work(read, read === all.at(-1))));
  if (unsaved.length > 0) commit();
  for (const result of results) if (result.status === 'rejected') throw result.reason;
  return needText;
}
