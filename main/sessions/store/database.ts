import path from 'node:path';
import * as z from 'zod';
import { maskCredentials } from '../../../common/credentials.ts';
import type { TimelineEntry } from '../../../common/session.ts';
import { tombstone } from '../../core/erase.ts';
import type { SessionRecord } from '../../core/record.ts';
import { rewriteTexts } from '../../core/texts.ts';
import { StoredRecord, toStored } from './record-format.ts';
import { type Batch, TimelineEntries, type TimelineRow } from './journal.ts';
import { inTransaction, openDatabase } from '../../system/sqlite.ts';

const MIGRATIONS = [
  `CREATE TABLE sessions (
     id TEXT PRIMARY KEY,
     lifecycle TEXT NOT NULL CHECK (lifecycle IN ('active', 'resumable', 'closed')),
     changed_at REAL NOT NULL,
     record TEXT NOT NULL
   );
   CREATE TABLE timeline (
     session_id TEXT NOT NULL,
     revision INTEGER NOT NULL,
     count INTEGER NOT NULL,
     entries TEXT NOT NULL,
     PRIMARY KEY (session_id, revision)
   );
   CREATE TABLE drained (keys TEXT NOT NULL);
   INSERT INTO drained VALUES ('[]');`,
  // `unmasked` has its row until what was stored before this step has been masked and the file compacted.
  `CREATE TABLE pruned (id TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;
   CREATE TABLE unmasked AS SELECT 1 AS pending FROM sessions LIMIT 1;`,
];

export const MAX_TIMELINE = 500;
export const MAX_CLOSED = 10_000;
const MAX_PRUNED = 50_000;

export const databaseFile = (perchHome: string): string => path.join(perchHome, 'sessions.db');

const Row = z.object({ json: z.string() });
const NumberedRow = Row.extend({ row: z.number() });

/** Entries of these kinds quote nothing. */
const isOwnWording = ({ kind }: TimelineEntry) => kind === 'session' || kind === 'turn';

function parseColumn<Value>(schema: z.ZodType<Value>, rows: unknown[]): Value[] {
  return rows.flatMap((row) => {
    try {
      return [schema.parse(JSON.parse(Row.parse(row).json))];
    } catch {
      return [];
    }
  });
}

/** Every session's last record and its timeline. A row of `timeline` holds the run of entries that began at
 * that revision, so saving the journal a second time replaces it. */
export function openSessionDatabase(file: string) {
  const database = openDatabase(file, MIGRATIONS);
  const saveSession = database.prepare(
    `INSERT INTO sessions VALUES (?, ?, ?, ?)
     ON CONFLICT (id) DO UPDATE SET lifecycle = excluded.lifecycle, changed_at = excluded.changed_at, record = excluded.record`,
  );
  const saveTimeline = database.prepare('INSERT OR REPLACE INTO timeline VALUES (?, ?, ?, ?)');
  const saveDrained = database.prepare('UPDATE drained SET keys = ?');
  const findSession = database.prepare('SELECT record AS json FROM sessions WHERE id = ?');
  const findPruned = database.prepare('SELECT CAST(at AS TEXT) AS json FROM pruned WHERE id = ?');
  const findTimeline = database.prepare(
    `SELECT entries AS json FROM timeline WHERE session_id = ? ORDER BY revision DESC LIMIT ${MAX_TIMELINE}`,
  );

  /** Deleted and replaced text stays in free space and in the write-ahead log until both are rewritten. */
  function compact() {
    database.exec('VACUUM');
    if (z.object({ busy: z.number() }).parse(database.prepare('PRAGMA wal_checkpoint(TRUNCATE)').get()).busy)
      throw new Error(`${file} cannot be cleaned while another program is reading it.`);
  }

  /** Changes the JSON in a column, in the rows that `where` picks. A row that cannot be read stays as it is. */
  function changeColumn<Value>(
    { table, column, where = 'true' }: { table: string; column: string; where?: string },
    schema: z.ZodType<Value>,
    change: (stored: Value) => Value,
    ...values: string[]
  ) {
    const update = database.prepare(`UPDATE ${table} SET ${column} = ? WHERE rowid = ?`);
    const select = database.prepare(`SELECT rowid AS row, ${column} AS json FROM ${table} WHERE ${where}`);
    for (const found of select.all(...values)) {
      for (const stored of parseColumn(schema, [found])) {
        const changed = change(stored);
        if (changed !== stored) update.run(JSON.stringify(changed), NumberedRow.parse(found).row);
      }
    }
  }

  return {
    save({ sessions, timeline, drained }: Batch): void {
      const runs = new Map<string, TimelineRow[]>();
      for (const row of timeline) {
        const run = runs.get(row[0]);
        if (run) run.push(row);
        else runs.set(row[0], [row]);
      }
      inTransaction(database, () => {
        for (const record of sessions)
          saveSession.run(
            record.id,
            record.lifecycle,
            record.ended?.noticedAt ?? record.lastActivityAt,
            JSON.stringify(toStored(record)),
          );
        for (const [id, run] of runs) {
          const entries = run.flatMap((row) => row[2]).slice(-MAX_TIMELINE);
          saveTimeline.run(id, run[0]?.[1] ?? 0, entries.length, JSON.stringify(entries));
        }
        if (drained) saveDrained.run(JSON.stringify(drained));
      });
    },

    /** Those that are not closed, and the `closedCount` that closed last. */
    load(closedCount: number): { records: SessionRecord[]; drained: string[] } {
      const open = database
        .prepare("SELECT record AS json FROM sessions WHERE lifecycle != 'closed' ORDER BY rowid")
        .all();
      const closed = database
        .prepare(
          "SELECT record AS json FROM sessions WHERE lifecycle = 'closed' ORDER BY changed_at DESC LIMIT ?",
        )
        .all(closedCount);
      const [drained = []] = parseColumn(
        z.array(z.string()),
        database.prepare('SELECT keys AS json FROM drained').all(),
      );
      return { records: parseColumn(StoredRecord, [...open, ...closed.toReversed()]), drained };
    },

    find: (id: string): SessionRecord | undefined =>
      parseColumn(StoredRecord, findSession.all(id))[0] ??
      parseColumn(z.number(), findPruned.all(id)).map((at) => tombstone(id, at))[0],

    timeline(id: string): TimelineEntry[] {
      return parseColumn(TimelineEntries, findTimeline.all(id)).toReversed().flat().slice(-MAX_TIMELINE);
    },

    countClosedBefore: (atMs: number): number =>
      database.prepare("SELECT id FROM sessions WHERE lifecycle = 'closed' AND changed_at < ?").all(atMs)
        .length,

    /** The ids stay, because a killed agent may have left a file that would offer its session again. */
    prune(closedBefore: number): void {
      const old = `FROM sessions WHERE lifecycle = 'closed' AND (changed_at < ? OR id IN (
        SELECT id FROM sessions WHERE lifecycle = 'closed' ORDER BY changed_at DESC LIMIT -1 OFFSET ${MAX_CLOSED}))`;
      inTransaction(database, () => {
        database.prepare(`INSERT OR REPLACE INTO pruned SELECT id, changed_at ${old}`).run(closedBefore);
        database.prepare(`DELETE ${old}`).run(closedBefore);
        database.exec(
          `DELETE FROM pruned WHERE id IN (SELECT id FROM pruned ORDER BY at DESC LIMIT -1 OFFSET ${MAX_PRUNED});
           DELETE FROM timeline WHERE session_id NOT IN (SELECT id FROM sessions);
           DELETE FROM timeline WHERE rowid IN (
             SELECT row FROM (
               SELECT rowid AS row, sum(count) OVER (PARTITION BY session_id ORDER BY revision DESC) - count AS newer FROM timeline
             ) WHERE newer >= ${MAX_TIMELINE});`,
        );
      });
    },

    purge(id: string): void {
      database.prepare('DELETE FROM timeline WHERE session_id = ?').run(id);
      compact();
    },

    rewriteTimeline(id: string, rewrite: (text: string) => string): void {
      const rows = { table: 'timeline', column: 'entries', where: 'session_id = ?' };
      const rewriteQuotes = (entries: TimelineEntry[]) =>
        entries.map((entry) => (isOwnWording(entry) ? entry : rewriteTexts(entry, rewrite)));
      inTransaction(database, () => changeColumn(rows, TimelineEntries, rewriteQuotes, id));
      compact();
    },

    maskOldTexts(): void {
      if (!database.prepare('SELECT pending FROM unmasked').get()) return;
      const mask = (stored: unknown) => rewriteTexts(stored, maskCredentials);
      inTransaction(database, () => {
        changeColumn({ table: 'sessions', column: 'record' }, z.unknown(), mask);
        changeColumn({ table: 'timeline', column: 'entries' }, z.unknown(), mask);
      });
      compact();
      database.exec('DELETE FROM unmasked');
    },

    close: () => database.close(),
  };
}

export type SessionDatabase = ReturnType<typeof openSessionDatabase>;
