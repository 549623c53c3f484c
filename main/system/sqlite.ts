import { closeSync, mkdirSync, openSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';

import { codeOf, messageOf } from '../../common/errors.ts';
import { objectOf } from '../../common/json.ts';

export type SqlValue = string | number | null;

export interface Statement {
  run(...values: SqlValue[]): { lastInsertRowid: number | bigint };
  get(...values: SqlValue[]): unknown;
  all(...values: SqlValue[]): unknown[];
}

export interface Database {
  exec(sql: string): void;
  prepare(sql: string): Statement;
  close(): void;
}

type Driver = (file: string) => Database;

/** SQL, or a function for what SQL cannot do. */
export type Migration = string | ((database: Database) => void);

export class NewerFormat extends Error {}

const RESULT = { busy: 5, corrupt: 11, notADatabase: 26 };

/** SQLite's primary result code, which `node:sqlite` calls `errcode` and libsql `rawCode`. */
function resultCode(error: unknown): number | null {
  const { errcode, rawCode, cause } = objectOf(error);
  const code = errcode ?? rawCode;
  return typeof code === 'number' ? code & 0xff : cause ? resultCode(cause) : null;
}

/** Only SQLite's own result code means damage. A message may quote anything. */
export const isDamage = (error: unknown): boolean =>
  resultCode(error) === RESULT.corrupt || resultCode(error) === RESULT.notADatabase;

export const isBusy = (error: unknown): boolean => resultCode(error) === RESULT.busy;

/** SQLite's messages, such as "disk I/O error", name no file. Any other error is returned as it is. */
export function withFileName(file: string, error: unknown): unknown {
  if (resultCode(error) === null || messageOf(error).includes(file)) return error;
  return new Error(`${file} cannot be used: ${messageOf(error)}.`, { cause: error });
}

const load = createRequire(import.meta.url);

/** Loading it warns, on some versions of Node, that it is experimental, which is nothing that a user can act on. */
function builtInDriver(): Driver {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    const { DatabaseSync } = load('node:sqlite');
    return (file) => new DatabaseSync(file);
  } finally {
    process.emitWarning = emitWarning;
  }
}

type LibsqlStatement = { [Name in keyof Statement]: (values: SqlValue[]) => ReturnType<Statement[Name]> };
type Libsql = new (file: string) => Omit<Database, 'prepare'> & { prepare(sql: string): LibsqlStatement };

/** libsql wants the values as one list. Given apart they are copied slowly, and a lone null throws. */
function libsqlDriver(Libsql: Libsql): Driver {
  return (file) => {
    const database = new Libsql(file);
    return {
      exec: (sql) => database.exec(sql),
      close: () => database.close(),
      prepare(sql) {
        const statement = database.prepare(sql);
        return {
          run: (...values) => statement.run(values),
          get: (...values) => statement.get(values),
          all: (...values) => statement.all(values),
        };
      },
    };
  };
}

/** `node:sqlite` has FTS5 from Node 22.16 and 24; older runtimes use libsql. */
function driver(): Driver {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  if (major >= 24 || (major === 22 && minor >= 16)) return builtInDriver();
  try {
    return libsqlDriver(load('libsql'));
  } catch (cause) {
    // libsql has no build for Windows on Arm, and npm may be told to leave it out.
    const reason = `libsql cannot be loaded, and Node ${process.versions.node} has no SQLite that Perch can use.`;
    throw new Error(`${reason} Install Node 24 or later.`, { cause });
  }
}

/** Opens a database file that only the user can read. SQLite gives its side files the same mode. */
export function connect(file: string): Database {
  if (file !== ':memory:') createPrivately(file);
  return driver()(file);
}

function createPrivately(file: string): void {
  mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  try {
    // Exclusive, because closing any descriptor of an open database drops this process's locks on it.
    closeSync(openSync(file, 'wx', 0o600));
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}

export function inTransaction<Result>(database: Database, work: () => Result): Result {
  database.exec('BEGIN IMMEDIATE');
  try {
    const result = work();
    database.exec('COMMIT');
    return result;
  } catch (error) {
    try {
      database.exec('ROLLBACK');
    } catch {
      // After some errors, a full disk among them, SQLite has rolled back already.
    }
    throw error;
  }
}

/** Migration N takes the file from version N to N + 1. Append to the list; never edit a released one. */
export function openDatabase(
  file: string,
  migrations: readonly Migration[],
  { pageBytes = 4096, busyMs = 5000 } = {},
): Database {
  const database = connect(file);
  const version = () => Number(objectOf(database.prepare('PRAGMA user_version').get()).user_version);
  try {
    database.exec(`PRAGMA busy_timeout = ${busyMs}`);
    if (version() > migrations.length)
      throw new NewerFormat(`${file} was written by a newer Perch, so this one leaves it alone.`);
    database.exec(`PRAGMA page_size = ${pageBytes}; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL`);
    if (version() < migrations.length) {
      inTransaction(database, () => {
        for (const migration of migrations.slice(version())) {
          if (typeof migration === 'string') database.exec(migration);
          else migration(database);
        }
        database.exec(`PRAGMA user_version = ${migrations.length}`);
      });
    }
    return database;
  } catch (error) {
    database.close();
    throw withFileName(file, error);
  }
}
