import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { HistoryDatabase } from './database.ts';

/** So much of the index is rewritten between two chances for a search to run. */
const MERGE_PAGES = 500;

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
