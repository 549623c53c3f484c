import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import compare from 'semver/functions/compare.js';
import { OLDEST_VERSION } from './events.ts';
import { parseRegistryEntry, pidOfRegistryFile } from '../registry-entry.ts';
import type { Environment } from '../../../system/environment.ts';
import { createProcessProbe } from '../../../system/processes.ts';
import { run } from '../../../system/programs.ts';

const versionIn = (text: string) => /\b(?:(?:0|[1-9]\d{0,8})\.){2}(?:0|[1-9]\d{0,8})\b/.exec(text)?.[0];

const commandVersion = (environment: Environment) =>
  run(environment, ['claude', '--version'], { timeoutMs: 10_000 }).then(versionIn, () => undefined);

/** A killed client leaves its registry file, which must not count. */
async function runningVersions(environment: Environment, claudeDir: string): Promise<(string | undefined)[]> {
  const folder = path.join(claudeDir, 'sessions');
  const probe = createProcessProbe(environment);
  async function versionInFile(name: string) {
    const pid = pidOfRegistryFile(name);
    if (pid === null) return undefined;
    const entry = parseRegistryEntry(await readFile(path.join(folder, name), 'utf8'), 0);
    if (probe.isForeign(entry.pidDomain)) return undefined;
    const processState = probe.checkNow(pid);
    const start = probe.startIdentity(entry.procStart);
    const runs = processState.state !== 'gone' && (start === null || start === processState.start);
    return runs ? versionIn(entry.version ?? '') : undefined;
  }
  const names = await readdir(folder).catch(() => []);
  return Promise.all(names.map((name) => versionInFile(name).catch(() => undefined)));
}

/** The oldest client that reads this folder's settings: an editor may bring an older one of its own. */
export async function clientVersion(environment: Environment, claudeDir: string): Promise<string | null> {
  const versions = await Promise.all([commandVersion(environment), runningVersions(environment, claudeDir)]);
  const known = versions.flat().filter((version) => version !== undefined);
  return known.toSorted((a, b) => compare(a, b))[0] ?? null;
}

/** Why a client of this version cannot have Perch's hooks; null if it can, or if the version is unknown. */
export function tooOld(version: string | null): string | null {
  return version && compare(version, OLDEST_VERSION) < 0
    ? `Perch's hooks need Claude Code ${OLDEST_VERSION} or later, but ${version} is in use. Update it with: claude update`
    : null;
}
