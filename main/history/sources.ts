import { existsSync } from 'node:fs';
import { groupBy, mapValues, sumBy } from 'es-toolkit';
import { messageOf } from '../../common/errors.ts';
import type { ItemOf, Transcript } from '../../common/items.ts';
import type { HistoryDatabase } from './database.ts';
import { dropToolText } from './entries.ts';
import { requestPurge } from './purge.ts';
import type { ResponseRow } from './responses.ts';
import { deletedWith, findOrAddSession, saveFacts, noFacts, type StoredSession } from './sessions.ts';

/** A transcript, with the agent that can read it. */
export interface Source {
  agent: string;
  home: string;
  transcript: Transcript;
}

export interface StoredSource {
  no: number;
  name: string;
  session: number;
  home: string;
  subagentId: string | null;
  file: string | null;
  /** A version is stored once the transcript has been read to its end. */
  usageVersion: string | null;
  usageCursor: string | null;
  version: string | null;
  cursor: string | null;
  usageUnreadable: number;
  unreadable: number;
  problem: string | null;
  /** While a rewritten transcript is read again, the checksums of the words that it had. */
  wordsBefore: string | null;
}

export interface SkippedLines {
  count: number;
  /** How many of them each agent's decoder could not read. */
  agents: Record<string, number>;
  /** The worst few. `cause` is set when a whole file cannot be read. */
  files: { path: string; count: number; cause: string | null }[];
}

export const findSource = (database: HistoryDatabase, { transcript }: Source): StoredSource | undefined =>
  database.get('SELECT * FROM sources WHERE name = ?', transcript.source);

/** Makes a transcript and its session known, if they are not. */
export function addSource(database: HistoryDatabase, { agent, home, transcript }: Source): StoredSession {
  const session = findOrAddSession(database, transcript.sessionId, agent);
  const { source, subagentId, file, isCopy } = transcript;
  database.run(
    'INSERT INTO sources (name, session, home, subagentId, file) SELECT ?1, ?2, ?3, ?4, ?5 WHERE NOT EXISTS (SELECT 1 FROM sources WHERE name = ?1)',
    source,
    session.no,
    home,
    subagentId,
    file,
  );
  if (subagentId === null && !isCopy && (session.file !== file || session.home !== home))
    database.run('UPDATE sessions SET home = ?, file = ? WHERE no = ?', home, file, session.no);
  return session;
}

/** For each source, the value of an expression over its stored row; null if it has none. */
export const storedValues = <Value>(
  database: HistoryDatabase,
  sources: readonly Source[],
  expression: string,
) =>
  database.column<Value | null>(
    `SELECT (SELECT ${expression} FROM sources WHERE name = listed.value) FROM json_each(?) AS listed`,
    JSON.stringify(sources.map(({ transcript }) => transcript.source)),
  );

/** The sources that have changed since their usage was counted, or since their text was read. */
export function changedSources(
  database: HistoryDatabase,
  sources: readonly Source[],
  since: 'usageVersion' | 'version',
): Source[] {
  const versions = storedValues<string>(database, sources, since);
  return sources.filter(({ transcript }, index) => transcript.version !== versions[index]);
}

/** The sources whose text has never been read to its end, nor failed to be. */
export function neverRead(database: HistoryDatabase, sources: readonly Source[]): Source[] {
  const tried = storedValues(database, sources, 'coalesce(version, problem)');
  return sources.filter((_, index) => tried[index] === null);
}

/** Charges a transcript's responses to the sessions that made them, which a fork's copies name. */
export function responseRows(
  database: HistoryDatabase,
  { transcript }: Source,
  session: StoredSession,
  cwd: string | null,
  responses: readonly ItemOf<'response'>[],
): ResponseRow[] {
  const payers = new Map<string | null, { no: number; isDeleted: ReturnType<typeof deletedWith> }>();
  return responses.map(({ key, request, subagentId, model, contextTokens, tokens, madeBy, atMs: ownMs }) => {
    const atMs = ownMs ?? Math.round(transcript.modifiedMs);
    let payer = payers.get(madeBy);
    if (!payer) {
      const stored = madeBy === null ? session : findOrAddSession(database, madeBy, session.agent);
      payers.set(madeBy, (payer = { no: stored.no, isDeleted: deletedWith(stored) }));
      // The origin's own transcript may be gone, and its usage still belongs to a project.
      if (madeBy !== null && !payer.isDeleted(atMs))
        saveFacts(database, stored.no, { ...noFacts(), cwd: session.cwd ?? cwd });
    }
    return {
      key,
      request,
      session: payer.isDeleted(atMs) ? null : payer.no,
      subagentId,
      isCopy: madeBy !== null,
      atMs,
      model,
      contextTokens,
      tokens,
    };
  });
}

/** Whatever a decoder throws costs that transcript alone. Damage to an agent's database is none to the history. */
export const readingProblem = (error: unknown): string => `It could not be read: ${messageOf(error)}`;

/** Notices which of the `known` transcripts are gone, and takes their tool text out of the history. */
export function forgetMissing(
  database: HistoryDatabase,
  known: readonly string[],
  listed: readonly Source[],
  searched: readonly string[],
): void {
  const names = new Set(listed.map(({ transcript }) => transcript.source));
  const missing = database
    .all<StoredSource>(
      'SELECT * FROM sources WHERE name IN (SELECT value FROM json_each(?))',
      JSON.stringify(known.filter((name) => !names.has(name))),
    )
    .filter(({ home, file }) => searched.includes(home) || (file !== null && !existsSync(file)));
  if (missing.length === 0) return;
  database.write(() => {
    for (const { no, session, cursor } of missing) {
      database.run('DELETE FROM sources WHERE no = ?', no);
      if (cursor === null) continue;
      dropToolText(database, session, no);
      requestPurge(database);
    }
  });
}

const NO_READABLE_LINE = 'It has no readable line. A transcript is UTF-8, with one JSON object on each line.';

export function skippedLines(database: HistoryDatabase, session: number | null = null): SkippedLines {
  const files = database.all<SkippedLines['files'][number] & { agent: string }>(
    `SELECT agent, name AS path, max(usageUnreadable, unreadable) AS count, coalesce(problem, iif(lastMs IS NULL AND deletedMs IS NULL, ?1, NULL)) AS cause
     FROM sources JOIN sessions ON sessions.no = session
     WHERE (usageUnreadable + unreadable > 0 OR problem IS NOT NULL) AND coalesce(session = ?2, true)
     ORDER BY cause IS NULL, count DESC`,
    NO_READABLE_LINE,
    session,
  );
  const total = (some: typeof files) => sumBy(some, ({ count }) => count);
  const agents = mapValues(
    groupBy(files, ({ agent }) => agent),
    total,
  );
  return { count: total(files), agents, files: files.slice(0, 5) };
}
