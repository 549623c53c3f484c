import type { Database, Migration, SqlValue } from '../system/sqlite.ts';
import { HistoryDatabase } from './database.ts';
import { importRows } from './import-rows.ts';
import { requestPurge } from './purge.ts';
import { REWRITES, SCHEMA } from './schema.ts';
import { sortRows } from './stored-rows.ts';

/**
 * Sheets become a row for each response, and passages become entries without their credentials. No cursor is
 * carried over, so the transcripts that still exist are read again and correct what was kept of them.
 */
function fromFirstRelease(connection: Database): void {
  const database = new HistoryDatabase(connection);
  const tables = database.column<string>(
    "SELECT name FROM sqlite_schema WHERE name IN ('sessions', 'sheets', 'passages')",
  );
  const rows = sortRows(
    tables.flatMap((table) =>
      database.all<Record<string, SqlValue>>(`SELECT * FROM ${table}`).map(Object.values),
    ),
  );
  for (const table of [...tables, 'readings', 'words']) database.exec(`DROP TABLE IF EXISTS ${table}`);
  database.exec(SCHEMA);
  database.withWords(() => importRows(database, rows, 'earlier'));
  if (tables.length > 0) requestPurge(database);
}

/** A new file skips version 1, whose tables `stored-rows.ts` describes. */
export const MIGRATIONS: Migration[] = ['', fromFirstRelease, REWRITES];
