import { spawnSync } from 'node:child_process';
import { closeSync, openSync, readSync } from 'node:fs';
import { uptime } from 'node:os';
import { once } from 'es-toolkit';
import { codeOf } from '../../common/errors.ts';
import type { NamedProcess } from '../../common/observation.ts';
import type { ProcessState } from '../../common/process-state.ts';
import { type CommandLine, readCommandLine } from './command-line.ts';
import type { Environment } from './environment.ts';
import { readText } from './files.ts';
import { type ProcessEntry, processLister } from './process-list.ts';
import { powerShellArgs, run, runPowerShell } from './programs.ts';
import { ownPidDomain, parseStat } from './procfs.ts';

export interface ProcessProbe extends PlatformProbe {
  /** The process that has this PID now. */
  name(pid: number): NamedProcess;
  /** Every process. All watchers share one look, which is renewed as often as the system can afford. */
  list(): Promise<ProcessEntry[]>;
  commandLine(pid: number): Promise<CommandLine | null>;
}

interface PlatformProbe {
  /** What can be learned without starting a program: all of it on Linux, only existence elsewhere. */
  checkNow(pid: number): ProcessState;
  /** State and start time. A PID that could not be looked at is left out. */
  checkAll(pids: number[]): Promise<Map<number, ProcessState>>;
  /** How often `checkAll` is affordable. */
  checkAllEveryMs: number;
  /** A start time in Linux's clock ticks, in the form of a `ProcessState`'s `start`. Null on other systems. */
  startIdentity(procStart: string | null): string | null;
  isForeign(pidDomain: string | null): boolean;
}

const GONE: ProcessState = { state: 'gone' };
const UNEXAMINED: ProcessState = { state: 'running', start: null, startedAt: null };
/** The unit of /proc's times is fixed at this on every architecture that Node runs on. */
const TICKS_PER_SECOND = 100;

/** The start of the oldest process that the user can see in this logon session. */
export const LOGON_TIME =
  '$own = (Get-Process -Id $PID).SessionId; ' +
  '$first = Get-Process | Where-Object { $_.SessionId -eq $own -and $_.StartTime } | Sort-Object StartTime | Select-Object -First 1; ' +
  '([DateTimeOffset]$first.StartTime).ToUnixTimeMilliseconds()';

const loggedOnAt = once(() => {
  const options = { encoding: 'utf8', windowsHide: true, timeout: 15_000 } as const;
  const args = ['-NoProfile', '-NonInteractive', ...powerShellArgs(LOGON_TIME)];
  return Number(spawnSync('powershell.exe', args, options).stdout) || 0;
});

/** With Fast Startup, shutting Windows down ends every program but keeps the uptime, so there the logon counts. */
export const bootedAt = (): number =>
  Math.max(Date.now() - uptime() * 1000, process.platform === 'win32' ? loggedOnAt() : 0);

export function exists(pid: number): boolean {
  // 0 and negatives address process groups; 1 means the hook's parent had already gone.
  if (pid <= 1) return false;
  try {
    process.kill(pid, 0);
    return true;
  } catch (error) {
    // EPERM means the process exists but belongs to another user.
    return codeOf(error) === 'EPERM';
  }
}

function toProcessState(stateLetter: string, start: string, startedAt: number): ProcessState {
  if (stateLetter === 'Z' || stateLetter === 'X') return GONE;
  return { state: stateLetter === 'T' ? 'stopped' : 'running', start, startedAt };
}

function linuxProbe(): PlatformProbe {
  const boot = readText('/proc/sys/kernel/random/boot_id')?.slice(0, 8);
  const { machine, namespace } = ownPidDomain();
  const buffer = Buffer.alloc(1024);

  function look(pid: number, bootMs: number): ProcessState {
    let descriptor: number | undefined;
    try {
      descriptor = openSync(`/proc/${pid}/stat`, 'r');
      const { stateLetter, startTicks } = parseStat(
        buffer.toString('latin1', 0, readSync(descriptor, buffer)),
      );
      return toProcessState(
        stateLetter,
        `${boot}:${startTicks}`,
        bootMs + (startTicks * 1000) / TICKS_PER_SECOND,
      );
    } catch {
      // With hidepid, another user's process has no entry.
      return exists(pid) ? UNEXAMINED : GONE;
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  }

  return {
    checkNow: (pid) => look(pid, bootedAt()),
    async checkAll(pids) {
      const bootMs = bootedAt();
      return new Map(pids.map((pid) => [pid, look(pid, bootMs)]));
    },
    checkAllEveryMs: 3000,
    startIdentity: (procStart) => procStart && `${boot}:${procStart}`,
    isForeign(pidDomain) {
      if (pidDomain === null) return false;
      const [, itsMachine, itsNamespace] = /^linux:([^:]*):(.*)$/.exec(pidDomain) ?? [];
      return itsNamespace !== namespace || Boolean(machine && itsMachine && machine !== itsMachine);
    },
  };
}

/** Reads lines of "PID STATE START", as `ps` prints them with TZ=UTC and as the PowerShell script does. */
export function parseProcessTable(table: string): Map<number, ProcessState> {
  const rows = [...table.matchAll(/^ *(\d+) +(\S)\S* +(\S.*?)\s*$/gm)];
  return new Map(
    rows.flatMap(([, pid, state = '', time = '']) => {
      const startedAt = /^\d+$/.test(time) ? Number(time) : Date.parse(`${time} UTC`);
      return Number.isNaN(startedAt)
        ? []
        : [[Number(pid), toProcessState(state, String(startedAt), startedAt)] as const];
    }),
  );
}

function listProcesses(environment: Environment, pids: number[]): Promise<string> {
  if (environment.platform !== 'win32') {
    return run(environment, ['ps', '-o', 'pid=', '-o', 'stat=', '-o', 'lstart=', '-p', pids.join(',')], {
      variables: { TZ: 'UTC', LC_ALL: 'C' },
    });
  }
  return runPowerShell(
    environment,
    `Get-Process -Id ${pids.join(',')} -ErrorAction SilentlyContinue | Where-Object StartTime | ` +
      'ForEach-Object { "$($_.Id) R $(([DateTimeOffset]$_.StartTime).ToUnixTimeMilliseconds())" }; exit 0',
  );
}

function tableProbe(environment: Environment): PlatformProbe {
  return {
    checkNow: (pid) => (exists(pid) ? UNEXAMINED : GONE),
    async checkAll(pids) {
      const living = pids.filter(exists);
      const table = living.length > 0 ? await listProcesses(environment, living).catch(() => '') : '';
      return new Map([
        ...pids.filter((pid) => !exists(pid)).map((pid) => [pid, GONE] as const),
        ...parseProcessTable(table),
      ]);
    },
    // Windows has no zombies or stopped processes, so `checkAll` there only guards against reused PIDs.
    checkAllEveryMs: environment.platform === 'win32' ? 60_000 : 5000,
    startIdentity: () => null,
    isForeign: (pidDomain) => pidDomain?.startsWith('linux:') ?? false,
  };
}

export function createProcessProbe(environment: Environment): ProcessProbe {
  const isLinux = environment.platform === 'linux';
  const probe = isLinux ? linuxProbe() : tableProbe(environment);
  const listAll = processLister(environment);
  const listLifeMs = isLinux ? 200 : probe.checkAllEveryMs / 2;
  let listed = { at: -Infinity, entries: Promise.resolve<ProcessEntry[]>([]) };
  return {
    ...probe,
    commandLine: (pid) => readCommandLine(environment, pid),
    name(pid) {
      const found = probe.checkNow(pid);
      return found.state === 'gone'
        ? { pid, start: null, alive: false, foreign: false }
        : { pid, start: found.start, alive: true, foreign: false };
    },
    list() {
      if (performance.now() - listed.at > listLifeMs) listed = { at: performance.now(), entries: listAll() };
      return listed.entries;
    },
  };
}
