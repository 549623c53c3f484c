import type { HistoryDatabase } from './database.ts';
import { mergeIndex } from './merge-index.ts';

/** Call it in the transaction that erases text, so that a crash cannot leave the text lingering. */
export function requestPurge(database: HistoryDatabase): void {
  database.run('INSERT INTO purge_due VALUES (NULL)');
}

/** Rewrites the index and the file if text has been erased, so that no byte of it stays. Says whether it did. */
export async function purge(database: HistoryDatabase): Promise<boolean> {
  const due = database.get<{ no: number | null }>('SELECT max(no) AS no FROM purge_due')?.no;
  if (!due) return false;
  // FTS5 drops deleted words only when it merges.
  await mergeIndex(database);
  // VACUUM makes a temporary copy of the whole file.
  database.exec('PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY');
  if (database.get<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)')?.busy)
    throw new Error('Another program is reading the history, so the erased text is not yet out of its log.');
  database.run('DELETE FROM purge_due WHERE no <= ?', due);
  return true;
}
