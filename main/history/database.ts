import { chunk } from 'es-toolkit';
import { indexedWords } from '../../common/search-words.ts';
import { type Database, inTransaction, type SqlValue, type Statement } from '../system/sqlite.ts';

const ROWS_IN_A_STATEMENT = 32;

/** A connection to the history, which prepares each statement once. */
export class HistoryDatabase {
  readonly #database: Database;
  readonly #statements = new Map<string, Statement>();
  #unwrittenWords: Map<number, string | null> | null = null;

  /** False where nobody will search, which spares the cost of the index. */
  isIndexed = true;

  constructor(database: Database) {
    this.#database = database;
  }

  #prepared(sql: string): Statement {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  exec(sql: string): void {
    this.#database.exec(sql);
  }

  /** Returns the number of the row that was last inserted. */
  run(sql: string, ...values: SqlValue[]): number {
    return Number(this.#prepared(sql).run(...values).lastInsertRowid);
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.#prepared(sql).all(...values) as Row[];
  }

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    return this.#prepared(sql).get(...values) as Row | undefined;
  }

  /** One column, which crosses from SQLite as a single value: much faster than row by row. */
  column<Value>(sql: string, ...values: SqlValue[]): Value[] {
    const list = this.get<{ list: string }>(
      `WITH found (value) AS (${sql}) SELECT json_group_array(value) AS list FROM found`,
      ...values,
    );
    return JSON.parse(list?.list ?? '[]');
  }

  /** Like `column`, for rows as arrays. */
  list<Row extends unknown[]>(columns: string, from: string, ...values: SqlValue[]): Row[] {
    const sql = `SELECT group_concat(row) AS list FROM (SELECT json_array(${columns}) AS row ${from})`;
    return JSON.parse(`[${this.get<{ list: string | null }>(sql, ...values)?.list ?? ''}]`);
  }

  /** Adds whole rows, many to a statement. With `OR FAIL`, SQLite need not keep a copy of each page that one changes. */
  insertAll(table: string, rows: readonly SqlValue[][]): void {
    const places = `(${rows[0]?.map(() => '?')})`;
    for (const some of chunk(rows, ROWS_IN_A_STATEMENT))
      this.run(
        `INSERT OR FAIL INTO ${table} VALUES ${some.map(() => places)}`,
        ...([] as SqlValue[]).concat(...some),
      );
  }

  /** Sets or, without text, removes a row of the search index, as the transaction ends. */
  setWords(row: number, text: string | null): void {
    if (!this.#unwrittenWords) throw new Error('The search index can change only inside `write`.');
    if (this.isIndexed) this.#unwrittenWords.set(row, text);
  }

  /** Like `write`, inside a transaction that is open already. */
  withWords<Result>(work: () => Result): Result {
    const words = (this.#unwrittenWords = new Map<number, string | null>());
    try {
      const result = work();
      // FTS5 starts a new segment whenever a row comes out of order, so all go in at once and in order.
      for (const [row, text] of [...words].sort(([a], [b]) => a - b)) {
        if (text)
          this.run(
            'REPLACE INTO search (rowid, text) VALUES (CAST(? AS INTEGER), ?)',
            row,
            indexedWords(text),
          );
        else this.run('DELETE FROM search WHERE rowid = CAST(? AS INTEGER)', row);
      }
      return result;
    } finally {
      this.#unwrittenWords = null;
    }
  }

  /** Runs `work` in one transaction with its changes to the search index. */
  write<Result>(work: () => Result): Result {
    return inTransaction(this.#database, () => this.withWords(work));
  }

  close(): void {
    // libsql's prepared statements would go on working.
    this.#statements.clear();
    this.#database.close();
  }
}
