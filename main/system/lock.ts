import { chmodSync, mkdirSync, statSync, truncateSync } from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../common/errors.ts';
import { readServerFile, removeServerFile, type ServerFile, writeServerFile } from './server-file.ts';
import { connect, isBusy, withFileName } from './sqlite.ts';

export class AlreadyRunning extends Error {}

/** While only the address is missing, hooks wait in the spool, so it is looked at once in so many checks. */
const CHECKS_PER_LOOK = 5;

/** Returns what gives the lock back. The system frees it after a crash. */
function lock(file: string): () => void {
  // Nothing is ever stored in the file, so any content is damage.
  if (statSync(file, { throwIfNoEntry: false })?.size) truncateSync(file);
  const database = connect(file);
  try {
    database.exec('PRAGMA busy_timeout = 200; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    database.close();
    if (!isBusy(error)) throw withFileName(file, error);
    throw new AlreadyRunning(`Perch is already running on ${path.dirname(file)}.`);
  }
  return () => {
    database.exec('ROLLBACK');
    database.close();
  };
}

export interface HeldFolder {
  /** Takes the folder again, and tells the address again, if someone has removed them. */
  check(): void;
  /** Tells hooks and commands where the monitor listens. */
  publish(address: ServerFile): void;
  unpublish(): void;
  release(): void;
}

interface Holder {
  warn(key: string, message: string | null): void;
  /** The folder was removed, and another monitor took the new one first. */
  onTaken(): void;
}

/**
 * Takes Perch's folder for this process.
 * Throws `AlreadyRunning` if another process has it. A bad disk only gives a warning.
 */
export function holdFolder(perchHome: string, { warn, onTaken }: Holder): HeldFolder {
  const file = path.join(perchHome, 'lock.db');
  const identity = () => statSync(file, { throwIfNoEntry: false })?.ino;
  let locked: number | undefined;
  let unlock: (() => void) | undefined;
  let address: ServerFile | undefined;
  let checks = 0;

  function take(): void {
    try {
      if (locked !== undefined && identity() === locked) return;
      checks = 0;
      unlock?.();
      unlock = locked = undefined;
      mkdirSync(perchHome, { recursive: true, mode: 0o700 });
      locked = identity();
      unlock = lock(file);
      locked = identity();
      if (statSync(perchHome).mode & 0o077) chmodSync(perchHome, 0o700);
      warn('folder', null);
    } catch (error) {
      if (error instanceof AlreadyRunning) throw error;
      warn('folder', `Perch cannot take its folder ${perchHome}: ${messageOf(error)}`);
    }
  }

  function writeAddress(): void {
    try {
      if (address && readServerFile(perchHome)?.token !== address.token) writeServerFile(perchHome, address);
      warn('address', null);
    } catch (error) {
      warn('address', `Hooks and commands cannot find Perch. ${messageOf(error)}`);
    }
  }

  take();
  return {
    check() {
      try {
        take();
      } catch {
        address = undefined;
        return onTaken();
      }
      if (checks++ % CHECKS_PER_LOOK === 0) writeAddress();
    },
    publish(published) {
      address = published;
      writeAddress();
    },
    unpublish() {
      try {
        if (address) removeServerFile(perchHome);
      } catch {
        // The readers of server.json check the PID in it.
      }
    },
    release: () => unlock?.(),
  };
}
