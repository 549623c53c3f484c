import type { HistoryDatabase } from './database.ts';
import { idRange, removeEntries } from './entries.ts';
import { requestPurge } from './purge.ts';
import { findSession } from './sessions.ts';

function removeContent(database: HistoryDatabase, session: number): void {
  removeEntries(database, session);
  database.run('DELETE FROM threads WHERE session = ?', session);
  database.run('DELETE FROM dropped_words WHERE session = ?', session);
  database.run(
    'REPLACE INTO sessions (no, id, agent, deletedMs, deletedStamps) SELECT no, id, agent, deletedMs, deletedStamps FROM sessions WHERE no = ?',
    session,
  );
  requestPurge(database);
}

/** Erases a session's text and usage. What it does from `nowMs` on is taken in again. */
export function deleteSession(database: HistoryDatabase, id: string, nowMs: number): void {
  database.write(() => {
    const session = findSession(database, id);
    if (!session) return;
    const stamps = database.column<number>(
      `SELECT atMs FROM entries WHERE id BETWEEN ?1 AND ?2 AND atMs > ?3 UNION SELECT atMs FROM responses WHERE session = ?4 AND atMs > ?3
       UNION SELECT value FROM json_each(?5)`,
      ...idRange(session.no),
      nowMs,
      session.no,
      session.deletedStamps ?? '[]',
    );
    database.run(
      'UPDATE sessions SET deletedMs = max(?, coalesce(deletedMs, 0)), deletedStamps = ? WHERE no = ?',
      nowMs,
      JSON.stringify(stamps),
      session.no,
    );
    database.run(
      `REPLACE INTO responses SELECT no, key, request, NULL, NULL, 0, 0, '', NULL, 0, 0, 0, 0, 0, 0, 0, 0 FROM responses WHERE session = ?`,
      session.no,
    );
    removeContent(database, session.no);
  });
}

/** The sessions that have been idle since before that time. One that only forks mention goes by its responses. */
export function idleSessions(database: HistoryDatabase, beforeMs: number): number[] {
  return database.column(
    'SELECT no FROM sessions WHERE coalesce(lastMs, (SELECT max(atMs) FROM responses WHERE session = sessions.no)) < ?',
    beforeMs,
  );
}

/** Erases the idle sessions, and says whether there were any. */
export function expireSessions(database: HistoryDatabase, beforeMs: number): boolean {
  const idle = idleSessions(database, beforeMs);
  for (const session of idle) {
    database.write(() => {
      database.run('DELETE FROM responses WHERE session = ?', session);
      removeContent(database, session);
    });
  }
  // An empty row stays only for a deletion to remember, or for a transcript's cursor to belong to.
  database.run(
    `DELETE FROM sessions WHERE lastMs IS NULL AND deletedMs IS NULL AND no NOT IN (SELECT session FROM sources)
       AND NOT EXISTS (SELECT 1 FROM responses WHERE session = sessions.no)`,
  );
  return idle.length > 0;
}
