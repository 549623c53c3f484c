import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import compare from 'semver/functions/compare.js';
import { z } from 'zod';
import { pidOfRegistryFile } from '../claude/registry-entry.ts';
import type { Environment } from '../environment.ts';
import { findProgram, variablesForChild } from '../terminals/programs.ts';

const versionIn = (text: string) => /\b(?:(?:0|[1-9]\d{0,8})\.){2}(?:0|[1-9]\d{0,8})\b/.exec(text)?.[0];
const RegistryEntry = z.object({ pid: z.int().min(2), version: z.string() });

async function commandVersion(environment: Environment): Promise<string | undefined> {
  const claude = findProgram(environment, 'claude');
  if (!claude) return undefined;
  try {
    // npm's launcher on Windows is a batch file, which only a shell can start.
    const shell = /\.cmd$/i.test(claude);
    const options = { env: variablesForChild(environment), shell, timeout: 10_000, windowsHide: true };
    const { stdout } = await promisify(execFile)(shell ? `"${claude}"` : claude, ['--version'], options);
    return versionIn(stdout);
  } catch {
    return undefined;
  }
}

async function runningVersions(claudeDir: string): Promise<(string | undefined)[]> {
  const folder = path.join(claudeDir, 'sessions');
  const names = await readdir(folder).catch(() => []);
  const versionOf = async (name: string) => {
    const { pid, version } = RegistryEntry.parse(JSON.parse(await readFile(path.join(folder, name), 'utf8')));
    process.kill(pid, 0);
    return versionIn(version);
  };
  return Promise.all(names.filter(pidOfRegistryFile).map((name) => versionOf(name).catch(() => undefined)));
}

/** The oldest client that reads this folder's settings: an editor may bring an older one of its own. */
export async function clientVersion(environment: Environment, claudeDir: string): Promise<string | null> {
  const versions = await Promise.all([commandVersion(environment), runningVersions(claudeDir)]);
  const known = versions.flat().filter((version) => version !== undefined);
  return known.toSorted((a, b) => compare(a, b))[0] ?? null;
}
