import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { HistoryDatabase } from './database.ts';

/** So much of the index is rewritten between two chances for a search to run. */
const MERGE_PAGES = 500;

/** Call it in the transaction that erases text, so that a crash cannot leave the text lingering. */
export function requestPurge(database: HistoryDatabase): void {
  database.run('INSERT INTO purge_due VALUES (NULL)');
}

/** Makes one segment of the search index. */
export async function mergeIndex(database: HistoryDatabase): Promise<void> {
  const changes = () => database.get<{ count: number }>('SELECT total_changes() AS count')?.count ?? 0;
  // A negative count starts a merge of everything, and two changes or more mean that there was work to do.
  for (let before = -Infinity, pages = -MERGE_PAGES; changes() - before >= 2; pages = MERGE_PAGES) {
    await yieldToEventLoop();
    before = changes();
    database.run("INSERT INTO search (search, rank) VALUES ('merge', CAST(? AS INTEGER))", pages);
  }
  database.exec("INSERT INTO search (search) VALUES ('optimize')");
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
