import { closeSync, openSync } from 'node:fs';
import path from 'node:path';
import { uniq, withTimeout } from 'es-toolkit';
import type { Environment } from './environment.ts';

/** A profile may wait for input that never comes. */
const MAX_PROFILE_MS = 5000;

type Variables = Environment['variables'];

const reads = new WeakMap<Variables, Promise<Variables>>();

function hasTerminal(): boolean {
  try {
    closeSync(openSync('/dev/tty', 'r'));
    return true;
  } catch {
    return false;
  }
}

async function askShell({ SHELL }: Variables): Promise<Variables> {
  // In a terminal the variables are the shell's already, and a second interactive shell would stop a background job.
  if (!SHELL || hasTerminal()) return {};
  const { shellEnv } = await import('./shell-env.ts');
  return withTimeout(() => shellEnv(SHELL), MAX_PROFILE_MS);
}

function shellVariables(variables: Variables): Promise<Variables> {
  // A broken profile leaves the variables as they were, and whoever misses a program says so.
  const read = reads.get(variables) ?? askShell(variables).catch(() => ({}));
  reads.set(variables, read);
  return read;
}

/** A program that the desktop starts lacks the folders that the user's profile adds. This appends them. */
export async function addShellPath({ variables }: Environment): Promise<void> {
  const { PATH } = await shellVariables(variables);
  if (!PATH) return;
  const folders = [variables.PATH, PATH].flatMap((list) => list?.split(path.delimiter) ?? []);
  variables.PATH = uniq(folders).join(path.delimiter);
}

/** Takes over the profile's PATH and SSH agent, and those of `names` that Perch was not given. */
export async function addShellVariables(environment: Environment, names: string[]): Promise<void> {
  const { variables } = environment;
  const exported = await shellVariables(variables);
  // macOS gives every program an agent of its own, which the profile may replace.
  for (const name of ['SSH_AUTH_SOCK', ...names.filter((each) => !variables[each])])
    if (exported[name]) variables[name] = exported[name];
  await addShellPath(environment);
}
