import { existsSync } from 'node:fs';
import { codeOf, messageOf } from '../../common/errors.ts';
import type { IndexProgress } from '../../common/usage-requests.ts';
import { type Finding, record } from './record.ts';
import { type Reading, scan, type Stage } from './scan.ts';
import type { ListedTranscript } from './transcript-files.ts';
import type { UsageDatabase } from './usage-database.ts';

export interface SkippedLines {
  count: number;
  /** The worst few. `cause` is set when a whole file cannot be read. */
  files: { path: string; count: number; cause: string | null }[];
}

interface Job {
  file: ListedTranscript;
  reading: Reading;
}

interface Step extends Job {
  finding: Finding | null;
  /** Null while the file has more to give. */
  stamp: string | null;
}

/** The files that have changed since this stage last read them. */
function jobsFor(database: UsageDatabase, stage: Stage, files: readonly ListedTranscript[]): Job[] {
  type Row = Omit<Reading, 'cursor'> & { path: string; stamp: string | null; cursor: string };
  const rows = database.all<Row>('SELECT * FROM readings WHERE stage = ?', stage);
  const known = new Map(rows.map((row) => [row.path, row]));
  const jobs = files.flatMap((file) => {
    const row = known.get(file.path);
    known.delete(file.path);
    if (row?.stamp === file.stamp) return [];
    return {
      file,
      reading: row ? { ...row, cursor: JSON.parse(row.cursor) } : { cursor: null, skipped: 0, cause: null },
    };
  });
  const gone = [...known.keys()].filter((file) => !existsSync(file));
  if (gone.length > 0)
    database.run('DELETE FROM readings WHERE path IN (SELECT value FROM json_each(?))', JSON.stringify(gone));
  return jobs;
}

function advance(
  { file, reading: before }: Job,
  stage: Stage,
  deadline: number,
): Step & { finished: boolean } {
  try {
    const { finding, reading, finished } = scan(file, stage, before, deadline);
    return { file, finding, reading, finished, stamp: finished ? file.stamp : null };
  } catch (error) {
    if (!codeOf(error)) throw error;
    const reading = { cursor: null, skipped: 0, cause: `It could not be read: ${messageOf(error)}` };
    return { file, finding: null, reading, finished: true, stamp: null };
  }
}

function save(database: UsageDatabase, stage: Stage, { file, finding, reading, stamp }: Step): void {
  if (finding) record(database, finding);
  const { cursor, skipped, cause } = reading;
  database.run(
    'REPLACE INTO readings VALUES (?, ?, ?, ?, ?, ?)',
    file.path,
    stage,
    stamp,
    JSON.stringify(cursor),
    skipped,
    cause,
  );
}

/**
 * Takes in what is new, and yields after every `sliceMs` of reading. A slice is stored together with its
 * cursors, and is read outside the transaction, so a crash loses nothing and another process gets its turn.
 */
export function* index(
  database: UsageDatabase,
  stage: Stage,
  files: readonly ListedTranscript[],
  sliceMs: number,
): Generator<IndexProgress> {
  const jobs = jobsFor(database, stage, files).toReversed();
  const remaining = () =>
    jobs.reduce((sum, { file, reading }) => sum + Math.max(0, file.size - (reading.cursor?.offset ?? 0)), 0);
  const totalBytes = remaining();
  while (jobs.length > 0) {
    const deadline = performance.now() + sliceMs;
    const steps: Step[] = [];
    for (let job = jobs.pop(); job; job = performance.now() < deadline ? jobs.pop() : undefined) {
      const step = advance(job, stage, deadline);
      steps.push(step);
      if (!step.finished) jobs.push({ file: step.file, reading: step.reading });
    }
    database.write(() => steps.forEach((step) => save(database, stage, step)));
    yield { stage, doneBytes: Math.max(0, totalBytes - remaining()), totalBytes };
  }
}

export function skippedLines(database: UsageDatabase): SkippedLines {
  const files = database.all<SkippedLines['files'][number]>(
    `SELECT path, max(skipped) AS count, max(cause) AS cause FROM readings
     WHERE skipped > 0 OR cause IS NOT NULL GROUP BY path ORDER BY max(cause) IS NULL, count DESC`,
  );
  return { count: files.reduce((sum, file) => sum + file.count, 0), files: files.slice(0, 5) };
}
