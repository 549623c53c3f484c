import { mkdirSync } from 'node:fs';
import { attempt, throttle } from 'es-toolkit';
import { maskWords } from '../../common/dropped-words.ts';
import { BARE_AGENT, splitSessionId } from '../../common/session-id.ts';
import { keepMs } from '../../common/settings.ts';
import { spoolFolder } from '../system/spool-format.ts';
import { watchFolder } from '../system/watch.ts';
import { purgeStarting } from '../terminals/starting.ts';
import { describeProcesses } from './describe-processes.ts';
import { openSessions, type SessionSources } from './open-sessions.ts';
import { seeWhatIsInFront } from './seen-in-front.ts';
import { purgeSpooled } from './spool.ts';
import { openSessionStore } from './store/session-store.ts';
import { startTicker } from './ticker.ts';

/** A hook creates its slot a moment before it fills it. */
const DRAIN_DELAY_MS = 5;

interface Options extends SessionSources {
  signal: AbortSignal;
  /** Other work for the monitor's timer. Each further timer would wake an idle app again. */
  everySecond(): void;
}

export type LiveSessions = Awaited<ReturnType<typeof startSessions>>;

/** Restores the sessions, catches up with what happened while Perch was down, and follows them from there. */
export async function startSessions(options: Options) {
  const { environment, clock, agents, signal, settings, warn } = options;
  const { perchHome } = environment;
  const { store, table, transcripts, tracker, drain, catchUp } = openSessions(options, true, (restored) =>
    openSessionStore(perchHome, restored, clock, warn),
  );
  describeProcesses({ environment, agents, table, processes: tracker.processes, signal });

  const folder = spoolFolder(perchHome);
  // The store reports a disk that cannot be written.
  const keepSpoolFolder = () => attempt(() => mkdirSync(folder, { recursive: true, mode: 0o700 }));
  keepSpoolFolder();
  const drainSoon = throttle(drain, DRAIN_DELAY_MS, { edges: ['trailing'], signal });
  const spools = agents.map(({ id }) =>
    watchFolder(id === BARE_AGENT ? folder : spoolFolder(perchHome, id), drainSoon),
  );
  signal.addEventListener('abort', () => {
    for (const spool of spools) spool.close();
    tracker.close();
  });

  const recheck = () => catchUp(awakeSince());
  const awakeSince = startTicker(
    {
      sweep() {
        // A process's last event may explain why it has gone.
        drainSoon.flush();
        tracker.liveness.sweep();
      },
      everySecond() {
        options.everySecond();
        tracker.everySecond();
        for (const spool of spools) spool.check();
      },
      everyTenSeconds() {
        keepSpoolFolder();
        // Folders shared with a container may deliver no change events.
        drain();
        tracker.everyTenSeconds(awakeSince());
        store.prune(clock.now() - keepMs(settings(), 'retentionDays'));
      },
      woke: () => void recheck(),
    },
    signal,
  );
  await recheck();
  table.commit();
  seeWhatIsInFront(table, options);

  return {
    table,
    store,
    transcripts,
    receive: tracker.receive,
    onPing: tracker.onPing,
    viewerPid: tracker.liveness.viewerPid,
    pidToStop: tracker.liveness.pidToStop,
    /** For when the settings may name other folders. */
    takeUpHomes: tracker.takeUpHomes,
    /** Catches up with every source, as at start. */
    recheck,
    /** Removes the session's text from memory and from every file of the session store. */
    async erase(sessionId: string): Promise<void> {
      drain();
      table.dispatch({ kind: 'erase', sessionId });
      table.commit();
      const { ownId } = splitSessionId(sessionId);
      purgeSpooled(folder, ownId);
      purgeStarting(perchHome, ownId);
      await store.purge(sessionId).finally(() => table.eraseMarks(sessionId));
    },
    /** Masks these words wherever the session store quotes the session. */
    async maskWords(sessionId: string, checksums: number[]): Promise<void> {
      drain();
      if (!table.find(sessionId)) return;
      const dropped = new Set(checksums);
      const rewrite = (text: string) => maskWords(text, dropped);
      table.dispatch({ kind: 'rewrite', sessionId, rewrite });
      table.commit();
      await store.rewriteTimeline(sessionId, rewrite);
    },
    /** Stores what is left, once `signal` has ended the watching. */
    async close(): Promise<void> {
      await table.stored();
      await store.close();
    },
  };
}
