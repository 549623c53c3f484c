import { existsSync, readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../../common/errors.ts';
import type { TimelineEntry } from '../../../common/session.ts';
import type { SessionRecord } from '../../core/record.ts';
import { isWorking } from '../../core/state.ts';
import type { Clock } from '../../system/clock.ts';
import { isDamage, withFileName } from '../../system/sqlite.ts';
import { databaseFile, MAX_TIMELINE, openSessionDatabase, type SessionDatabase } from './database.ts';
import { type Batch, openJournal, type TimelineRow } from './journal.ts';
import { type Restored, type RestoreOptions, setDatabaseAside } from './restore.ts';
import { snapshotFile, writeSnapshot } from './snapshot.ts';

/** How long the journal alone carries a change, and how long a failed write waits for its next try. */
const SAVE_DELAY_MS = 5000;
const PRUNE_EVERY_MS = 3_600_000;
const PRUNE_AFTER_CHANGES = 2000;
/** What is held in memory for the database while the disk takes nothing. */
const MAX_UNSAVED = 20_000;

export interface SessionStore {
  /** Returns once the batch would outlive this process. A failure is a warning, never an exception. */
  commit(batch: Batch): void;
  find(id: string): SessionRecord | undefined;
  timeline(id: string): TimelineEntry[];
  countClosedBefore(atMs: number): number;
  /** Cheap to call often: it acts once an hour, or sooner after many changes. */
  prune(closedBefore: number): void;
  /** Removes a session's timeline, and every copy of it but the one last committed. Rejects if it cannot. */
  purge(id: string): Promise<void>;
  /** Rewrites the texts of a session's timeline, and leaves no earlier copy of the session. Rejects if it cannot. */
  rewriteTimeline(id: string, rewrite: (text: string) => string): Promise<void>;
  close(): Promise<void>;
}

/** Whether a change decides what is offered after a power cut, which only the snapshot is sure to outlive. */
const isTurningPoint = (before: SessionRecord | undefined, after: SessionRecord) =>
  before?.lifecycle !== after.lifecycle ||
  before.processes !== after.processes ||
  before.prompt !== after.prompt ||
  before.launch !== after.launch ||
  before.confirmed !== after.confirmed ||
  !isWorking(before.lastState.state) ||
  !isWorking(after.lastState.state);

/**
 * The one writer. A change goes to the journal at once, and within seconds to the snapshot and the database,
 * which empties the journal. A turning point goes to the snapshot straight away.
 */
export function openSessionStore(
  perchHome: string,
  restored: Restored,
  clock: Clock,
  warn: RestoreOptions['warn'],
): SessionStore {
  let { database } = restored;
  const file = databaseFile(perchHome);
  const journal = openJournal(perchHome);
  const open = new Map<string, SessionRecord>();
  const unsaved = new Map<string, SessionRecord>();
  const failures = new Map<string, string>();
  let timeline: TimelineRow[] = [];
  let drained: string[] | undefined;
  let cancelSave: (() => void) | undefined;
  let cancelSnapshot: (() => void) | undefined;
  let snapshotIsStale = false;
  let snapshotCostMs = 0;
  let snapshotWritten = Promise.resolve();
  let savedSincePruning = 0;
  let prunedAt = 0;

  function report(part: string, error?: unknown) {
    if (error === undefined && !failures.delete(part)) return;
    if (error !== undefined) {
      failures.set(part, messageOf(withFileName(file, error)));
      cancelSave ??= clock.after(SAVE_DELAY_MS, save);
    }
    const [reason] = failures.values();
    const advice = 'Monitoring goes on, but a crash now would lose the latest changes.';
    warn('disk', reason ? `Perch cannot save its sessions. ${reason} ${advice}` : null);
  }

  function attempt<Result>(part: string, work: () => Result): Result | undefined {
    try {
      const result = work();
      report(part);
      return result;
    } catch (error) {
      report(part, error);
      return undefined;
    }
  }

  function abandonDatabase() {
    database?.close();
    database = null;
    for (const [id, session] of open) unsaved.set(id, session);
  }

  function writeDatabase(): SessionDatabase {
    // Someone may have removed Perch's folder.
    if (!existsSync(file)) abandonDatabase();
    try {
      database ??= openSessionDatabase(file);
      database.save({ sessions: [...unsaved.values()], timeline, drained });
    } catch (error) {
      if (isDamage(error)) {
        abandonDatabase();
        setDatabaseAside(perchHome, warn);
      }
      throw error;
    }
    savedSincePruning += unsaved.size;
    unsaved.clear();
    timeline = [];
    drained = undefined;
    journal.clear();
    return database;
  }

  function saveSnapshot(): Promise<void> {
    cancelSnapshot?.();
    cancelSnapshot = undefined;
    return (snapshotWritten = snapshotWritten.then(async () => {
      if (!snapshotIsStale || !restored.mayWriteSnapshot) return;
      snapshotIsStale = false;
      const started = performance.now();
      const writing = writeSnapshot(snapshotFile(perchHome), open.values());
      snapshotCostMs = performance.now() - started;
      try {
        await writing;
        report('snapshot');
      } catch (error) {
        snapshotIsStale = true;
        report('snapshot', error);
      }
    }));
  }

  function save() {
    cancelSave?.();
    cancelSave = undefined;
    void saveSnapshot();
    if (attempt('database', writeDatabase)) return report('journal');
    timeline = timeline.slice(-MAX_UNSAVED);
    for (const id of [...unsaved.keys()].slice(0, -MAX_UNSAVED)) unsaved.delete(id);
  }

  /** Brings the database and the snapshot up to date, so that neither keeps an earlier copy of a session. */
  async function saveAndClean(clean: (saved: SessionDatabase) => void): Promise<void> {
    try {
      clean(writeDatabase());
    } catch (error) {
      if (!isDamage(error)) throw withFileName(file, error);
      abandonDatabase();
      if (existsSync(file)) setDatabaseAside(perchHome, warn);
      clean(writeDatabase());
    }
    await saveSnapshot();
    if (failures.has('snapshot')) throw new Error(failures.get('snapshot'));
  }

  function hold(batch: Batch) {
    const urgent =
      !database || batch.sessions.some((session) => isTurningPoint(open.get(session.id), session));
    for (const session of batch.sessions) {
      unsaved.set(session.id, session);
      if (session.lifecycle === 'closed') open.delete(session.id);
      else open.set(session.id, session);
    }
    for (const row of batch.timeline) timeline.push(row);
    drained = batch.drained ?? drained;
    snapshotIsStale = true;
    cancelSave ??= clock.after(SAVE_DELAY_MS, save);
    // With many sessions the snapshot keeps to a hundredth of the time.
    if (urgent) cancelSnapshot ??= clock.after(Math.min(2000, 20 + snapshotCostMs * 100), saveSnapshot);
  }

  hold({ sessions: restored.records, timeline: restored.timeline, drained: restored.drained });
  save();
  attempt('masking', () => database?.maskOldTexts());

  return {
    commit(batch) {
      // Without a database nothing would ever empty the journal; the snapshot still has the sessions.
      try {
        if (database) journal.append(batch);
      } catch (error) {
        // A later append does not make up for this one, so the failure stands until the database has the batch.
        report('journal', error);
      }
      hold(batch);
    },
    find: (id) => unsaved.get(id) ?? attempt('reading', () => database?.find(id)),
    timeline(id) {
      const held = timeline.flatMap(([sessionId, , entries]) => (sessionId === id ? entries : []));
      const entries = [...(attempt('reading', () => database?.timeline(id)) ?? []), ...held];
      return entries.slice(-MAX_TIMELINE).toSorted((a, b) => a.at - b.at);
    },
    countClosedBefore(atMs) {
      save();
      return attempt('reading', () => database?.countClosedBefore(atMs)) ?? 0;
    },
    prune(closedBefore) {
      if (savedSincePruning < PRUNE_AFTER_CHANGES && clock.now() - prunedAt < PRUNE_EVERY_MS) return;
      save();
      [savedSincePruning, prunedAt] = [0, clock.now()];
      attempt('pruning', () => database?.prune(closedBefore));
    },
    async purge(id) {
      timeline = timeline.filter(([sessionId]) => sessionId !== id);
      await saveAndClean((saved) => saved.purge(id));
      // A damaged copy cannot be edited, and the damage may have taken the id and left the text.
      const copies = [file, snapshotFile(perchHome)].map((original) => `${path.basename(original)}.damaged`);
      for (const name of readdirSync(perchHome))
        if (copies.some((copy) => name.startsWith(copy))) rmSync(path.join(perchHome, name));
    },
    rewriteTimeline: (id, rewrite) => saveAndClean((saved) => saved.rewriteTimeline(id, rewrite)),
    async close() {
      save();
      await snapshotWritten;
      cancelSave?.();
      journal.close();
      database?.close();
    },
  };
}
