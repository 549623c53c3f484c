import { setTimeout as sleep } from 'node:timers/promises';
import type { Chunk, Item } from '../../common/items.ts';
import { type Agent, findAgent } from '../agents/agent.ts';
import { sourceBytes } from './count-usage.ts';
import type { HistoryDatabase } from './database.ts';
import { removeEntries, saveItem } from './entries.ts';
import { requestPurge } from './purge.ts';
import { saveResponses } from './responses.ts';
import { beginRewrite, endRewrite } from './rewritten.ts';
import { deletedWith, noFacts, noteItem, saveFacts, type StoredSession } from './sessions.ts';
import {
  addSource,
  changedSources,
  findSource,
  readingProblem,
  responseRows,
  type Source,
  type StoredSource,
} from './sources.ts';
import { saveThreads } from './threads.ts';

/** A transaction lasts about this long, so that a search or another process soon gets its turn. */
const SLICE_MS = 100;
const CHUNKS_AT_ONCE = 8;

/** The history follows a transcript: what it held of the conversation before gives way. */
function startOver(database: HistoryDatabase, { transcript }: Source, stored: StoredSource): void {
  const { session, no, subagentId } = stored;
  // Entries without a source stood in for this transcript, unless it is a copy, which may lag.
  const where = 'source = ? OR (NOT ? AND source IS NULL AND subagentId IS ?)';
  if (removeEntries(database, session, where, no, +!!transcript.isCopy, subagentId)) requestPurge(database);
  if (!transcript.isCopy)
    database.run(
      'UPDATE threads SET state = NULL WHERE session = ? AND subagentId = ?',
      session,
      subagentId ?? '',
    );
}

function saveChunks(
  database: HistoryDatabase,
  source: Source,
  session: StoredSession,
  stored: StoredSource,
  chunks: readonly Chunk[],
): void {
  const { transcript } = source;
  const restarted = chunks[0]?.restarted ?? false;
  const fromStart = restarted || stored.cursor === null;
  if (restarted) beginRewrite(database, source);
  if (fromStart) startOver(database, source, stored);

  const isDeleted = deletedWith(session);
  const facts = noFacts();
  const kept: Item[] = [];
  let chunk = fromStart ? null : stored.cursor;
  for (const { items, cursor } of chunks) {
    for (const item of items) {
      if (isDeleted(item.atMs)) continue;
      kept.push(item);
      noteItem(facts, item);
      saveItem(database, { session: session.no, source: stored.no, chunk }, item);
    }
    chunk = cursor;
  }
  const responses = chunks.flatMap(({ items }) => items.filter((item) => item.kind === 'response'));
  saveResponses(database, responseRows(database, source, session, facts.cwd, responses));
  if (!transcript.isCopy) {
    saveFacts(database, session.no, facts, fromStart && transcript.subagentId === null);
    // A subagent's description takes its time from its file, so alone it is no sign of work since a deletion.
    if (session.deletedMs === null || facts.lastMs !== null) saveThreads(database, session.no, kept);
  }
  const unreadable = chunks.reduce((sum, each) => sum + each.unreadable, fromStart ? 0 : stored.unreadable);
  database.run(
    'UPDATE sources SET cursor = ?, unreadable = ?, problem = NULL WHERE no = ?',
    chunk,
    unreadable,
    stored.no,
  );
}

/** Reads a few chunks on from the stored cursor. Says whether that reached the end. */
function readOn(database: HistoryDatabase, agents: readonly Agent[], source: Source): boolean {
  const session = addSource(database, source);
  const stored = findSource(database, source);
  if (!stored || stored.version === source.transcript.version) return true;
  const chunks: Chunk[] = [];
  try {
    for (const chunk of findAgent(agents, source.agent).transcripts.read(source.transcript, stored.cursor))
      if (chunks.push(chunk) === CHUNKS_AT_ONCE) break;
  } catch (error) {
    database.run('UPDATE sources SET problem = ? WHERE no = ?', readingProblem(error), stored.no);
    return true;
  }
  if (chunks.length > 0) saveChunks(database, source, session, stored, chunks);
  if (chunks.length === CHUNKS_AT_ONCE) return false;
  if (chunks[0]?.restarted || stored.wordsBefore !== null) endRewrite(database, source);
  database.run(
    'UPDATE sources SET version = ?1, usageVersion = ?1, usageCursor = cursor, usageUnreadable = unreadable WHERE no = ?2',
    source.transcript.version,
    stored.no,
  );
  return true;
}

/**
 * Takes in all that is new in these transcripts. Each stretch is read inside the transaction that stores it with
 * its cursor, so neither a crash nor a second process can lose or double anything.
 */
export async function readText(
  database: HistoryDatabase,
  agents: readonly Agent[],
  sources: readonly Source[],
  onProgress: (doneBytes: number, totalBytes: number) => void = () => {},
): Promise<void> {
  const queue = changedSources(database, sources, 'version').toReversed();
  const totalBytes = sourceBytes(queue);
  while (queue.length > 0) {
    const endMs = performance.now() + SLICE_MS;
    database.write(() => {
      for (let source; (source = queue.at(-1)) && performance.now() < endMs;)
        if (readOn(database, agents, source)) queue.pop();
    });
    if (queue.length === 0) return;
    onProgress(totalBytes - sourceBytes(queue), totalBytes);
    await sleep(2);
  }
}
