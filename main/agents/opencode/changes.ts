import { statSync } from 'node:fs';
import { attempt } from 'es-toolkit';
import type { Transcript } from '../../../common/items.ts';
import { type WatchedFolder, watchFile } from '../../system/watch.ts';
import type { SessionPlace } from '../agent.ts';
import { databasesIn } from './database.ts';
import { listTranscripts } from './transcripts.ts';

/** One step of the model's is a burst of writes. */
const GATHER_MS = 50;
/** Some shared folders deliver no change events. */
const QUIET_CHECKS = 10;

interface Listener {
  id: string;
  changed(transcript: Transcript): void;
  /** By source. */
  versions: Map<string, string>;
}

/** Run as root, SQLite sets the owner of a database's log at each reading. That event must not start the next. */
function watchWrites(log: string, onWrite: () => void): WatchedFolder {
  let known = '';
  return watchFile(log, () => {
    const { ino, size, mtimeMs } = attempt(() => statSync(log))[1] ?? {};
    const version = `${ino} ${size} ${mtimeMs}`;
    if (version !== known) onWrite();
    known = version;
  });
}

/** All sessions of a home share its database, so one watch and one query serve them all. */
function followHome(home: string) {
  const listeners = new Set<Listener>();
  const watches = new Map<string, WatchedFolder>();
  let quietChecks = 0;

  function look(): void {
    const ids = Array.from(listeners, ({ id }) => id);
    for (const transcript of attempt(() => listTranscripts(home, ids))[1] ?? []) {
      for (const { id, changed, versions } of listeners) {
        if (id !== transcript.sessionId || versions.get(transcript.source) === transcript.version) continue;
        versions.set(transcript.source, transcript.version);
        changed(transcript);
      }
    }
  }

  let timer: NodeJS.Timeout | undefined;
  function lookSoon(): void {
    // A commit shows only after its last write, with no further event, so the next check looks once more.
    quietChecks = 0;
    timer ??= setTimeout(() => {
      timer = undefined;
      look();
    }, GATHER_MS);
  }

  function watchNewDatabases(): void {
    for (const file of databasesIn(home))
      if (!watches.has(file)) watches.set(file, watchWrites(`${file}-wal`, lookSoon));
  }

  watchNewDatabases();
  return {
    listeners,
    lookSoon,
    check() {
      for (const watch of watches.values()) watch.check();
      if (quietChecks++ % QUIET_CHECKS !== 0) return;
      watchNewDatabases();
      look();
    },
    close() {
      clearTimeout(timer);
      for (const watch of watches.values()) watch.close();
    },
  };
}

const followed = new Map<string, ReturnType<typeof followHome>>();

export function watchTranscripts({ id, home }: SessionPlace, changed: Listener['changed']): WatchedFolder {
  const shared = followed.get(home) ?? followHome(home);
  const listener = { id, changed, versions: new Map() };
  followed.set(home, shared);
  shared.listeners.add(listener);
  shared.lookSoon();
  return {
    check() {
      const [first] = shared.listeners;
      if (first === listener) shared.check();
    },
    close() {
      if (!shared.listeners.delete(listener) || shared.listeners.size > 0) return;
      shared.close();
      followed.delete(home);
    },
  };
}
