import { wordChecksums } from '../../common/dropped-words.ts';
import type { HistoryDatabase } from './database.ts';
import { type EntryRow, idRange, keptWords } from './entries.ts';
import { requestPurge } from './purge.ts';
import { findSource, type Source, type StoredSource } from './sources.ts';

// A rewritten transcript may have had a secret taken out. The monitor's own store quotes the same words, but only
// the monitor may write there, and a command may be the first to read the file. So the history leaves it a note.

export interface DroppedWords {
  no: number;
  sessionId: string;
  checksums: number[];
}

function heldWords(database: HistoryDatabase, { session, no }: StoredSource): Set<number> {
  const entries = database.all<Pick<EntryRow, 'text' | 'detail' | 'answer'>>(
    'SELECT text, detail, answer FROM entries WHERE id BETWEEN ? AND ? AND source = ?',
    ...idRange(session),
    no,
  );
  const titles = database.column<string>(
    "SELECT coalesce(customTitle, '') || ' ' || coalesce(generatedTitle, '') FROM sessions WHERE no = ?",
    session,
  );
  const texts = [
    ...titles,
    ...entries.flatMap((entry) => [entry.text, keptWords(entry), entry.answer ?? '']),
  ];
  return new Set([...new Set(texts)].flatMap(wordChecksums));
}

/** Call it before the transcript's entries give way. The titles that it gave go at once. */
export function beginRewrite(database: HistoryDatabase, source: Source): void {
  const { subagentId, isCopy } = source.transcript;
  const stored = findSource(database, source);
  if (!stored) return;
  if (stored.wordsBefore === null && !isCopy)
    database.run(
      'UPDATE sources SET wordsBefore = ? WHERE no = ?',
      JSON.stringify([...heldWords(database, stored)]),
      stored.no,
    );
  if (subagentId === null && !isCopy)
    database.run(
      'UPDATE sessions SET customTitle = NULL, generatedTitle = NULL, firstPrompt = NULL WHERE no = ?',
      stored.session,
    );
  requestPurge(database);
}

/** Call it once a rewritten transcript has been read to its end. */
export function endRewrite(database: HistoryDatabase, source: Source): void {
  const stored = findSource(database, source);
  if (!stored?.wordsBefore) return;
  const held = heldWords(database, stored);
  const dropped = (JSON.parse(stored.wordsBefore) as number[]).filter((word) => !held.has(word));
  database.run('UPDATE sources SET wordsBefore = NULL WHERE no = ?', stored.no);
  if (dropped.length > 0)
    database.run('INSERT INTO dropped_words VALUES (NULL, ?, ?)', stored.session, JSON.stringify(dropped));
  requestPurge(database);
}

export function droppedWords(database: HistoryDatabase): DroppedWords[] {
  return database
    .list<[number, string, number[]]>(
      'dropped_words.no, id, json(checksums)',
      'FROM dropped_words JOIN sessions ON sessions.no = session',
    )
    .map(([no, sessionId, checksums]) => ({ no, sessionId, checksums }));
}

export function forgetDroppedWords(database: HistoryDatabase, no: number): void {
  database.write(() => {
    database.run('DELETE FROM dropped_words WHERE no = ?', no);
    requestPurge(database);
  });
}
