import { existsSync, readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import type { NamedProcess } from '../../../common/observation.ts';
import { isStillThere } from '../../../common/process-state.ts';
import { bootedAt, exists } from '../../system/processes.ts';
import type { Host, KnownSession, Watcher } from '../agent.ts';
import { findAttached, jobIdFor, wasStoppedSince } from './jobs.ts';
import { parseRegistryEntry, pidOfRegistryFile, type RegistryEntry } from './registry-entry.ts';
import { readText } from '../../system/files.ts';
import { watchFolder } from '../../system/watch.ts';

const MAX_BYTES = 65_536;
const STOP_FILE_MS = 250;

export const registryFile = (claudeDir: string, pid: number): string =>
  path.join(claudeDir, 'sessions', `${pid}.json`);

/** Each running client keeps a file in `sessions/`, and removes it on an orderly exit. */
export function watchRegistry(claudeDir: string, host: Host): Watcher {
  const { clock, processes } = host;
  const folder = path.join(claudeDir, 'sessions');
  const lastRead = new Map<number, { text: string; modifiedAt: number; entry: RegistryEntry }>();
  let watched: ReturnType<typeof watchFolder> | undefined;
  let closed = false;
  /** By the PID of the job that each shows. */
  const viewers = new Map<number, NamedProcess | null>();

  function reportEntry(pid: number, entry: RegistryEntry) {
    const at = Math.min(entry.at, clock.now());
    const foreign = processes.isForeign(entry.pidDomain);
    const start = foreign ? null : processes.startIdentity(entry.procStart);
    const alive = foreign || isStillThere(processes.checkNow(pid), start, at);
    host.report({
      kind: 'present',
      sessionId: entry.sessionId,
      at,
      holder: { pid, start, alive, foreign },
      viewer: entry.job ? (viewers.get(pid) ?? null) : undefined,
      status: entry.reportedStatus,
      facts: entry.facts,
    });
  }

  function parkedTerminal(jobId: string): NamedProcess | null {
    const [pid] = [...lastRead].find(([, { entry }]) => entry.parkedJobId === jobId) ?? [];
    return pid ? processes.name(pid) : null;
  }

  /** Looks for the terminal of each job that is shown in one, unless that is known. */
  async function findViewers() {
    for (const [pid, { entry }] of lastRead) {
      const { job, facts, pidDomain } = entry;
      const known = viewers.get(pid);
      if (!job?.isWatched || processes.isForeign(pidDomain) || !exists(pid)) continue;
      if (known && isStillThere(processes.checkNow(known.pid), known.start, clock.now())) continue;
      const found = (await findAttached(host, job.id, facts.startedAt ?? entry.at)) ?? parkedTerminal(job.id);
      const viewer = found?.alive ? found : null;
      const current = lastRead.get(pid)?.entry;
      if (closed || !current?.job?.isWatched || viewer?.pid === viewers.get(pid)?.pid) continue;
      viewers.set(pid, viewer);
      reportEntry(pid, current);
    }
  }

  function reportExit(sessionId: string, { pid, boundAt }: KnownSession['holders'][number], at: number) {
    host.report(
      wasStoppedSince(claudeDir, jobIdFor(sessionId), boundAt)
        ? { kind: 'released', sessionId, at, holder: null, cause: 'quit', facts: {} }
        : { kind: 'withdrawn', sessionId, at, pid },
    );
  }

  /** A job's SessionEnd hook can come before the file that tells `claude stop` from a shutdown. */
  function reportStop({ sessionId, job, at }: RegistryEntry) {
    if (closed || !job || !wasStoppedSince(claudeDir, job.id, at)) return;
    host.report({ kind: 'released', sessionId, at: clock.now(), holder: null, cause: 'quit', facts: {} });
  }

  function reportRemoval(pid: number) {
    const entry = lastRead.get(pid)?.entry;
    if (entry?.job) clock.after(STOP_FILE_MS, () => reportStop(entry));
    lastRead.delete(pid);
    viewers.delete(pid);
    for (const { id, home, holders } of host.sessions()) {
      const holder = holders.find((each) => each.pid === pid);
      if (home && holder) reportExit(id, holder, clock.now());
    }
  }

  function read(pid: number, skipUnmodified = false) {
    const file = registryFile(claudeDir, pid);
    let entry: RegistryEntry;
    try {
      const stats = statSync(file, { throwIfNoEntry: false });
      if (stats && skipUnmodified && stats.mtimeMs === lastRead.get(pid)?.modifiedAt) return;
      const text = stats?.isFile() && stats.size <= MAX_BYTES ? readText(file) : null;
      if (stats && text !== null) {
        if (text === lastRead.get(pid)?.text) return;
        entry = parseRegistryEntry(text, stats.mtimeMs);
        lastRead.set(pid, { text, modifiedAt: stats.mtimeMs, entry });
      } else {
        return reportRemoval(pid);
      }
    } catch {
      // The client rewrites the file in place. The rest of that write brings another change.
      return;
    }
    if (!entry.job?.isWatched) viewers.delete(pid);
    reportEntry(pid, entry);
  }

  async function scan() {
    let names: string[] = [];
    try {
      names = readdirSync(folder);
    } catch {
      if (existsSync(folder)) return;
    }
    for (const pid of new Set([
      ...lastRead.keys(),
      ...names.flatMap((name) => pidOfRegistryFile(name) ?? []),
    ]))
      read(pid, true);
    await findViewers();
  }

  function onChange(name: string | null) {
    if (closed) return;
    const pid = pidOfRegistryFile(name ?? '');
    if (name === null) void scan();
    if (!pid) return;
    read(pid);
    void findViewers();
  }

  return {
    scan,
    check: () => (watched ??= watchFolder(folder, onChange)).check(),
    explainExit({ id, holders }, pid, at) {
      const holder = holders.find((each) => each.pid === pid && each.isListed);
      if (!holder || existsSync(registryFile(claudeDir, pid))) return;
      // A shutdown also removes the file, so across a reboot its absence does not show that the user quit.
      if (holder.boundAt > bootedAt() || exists(pid)) reportExit(id, holder, at);
    },
    close() {
      closed = true;
      watched?.close();
    },
  };
}
