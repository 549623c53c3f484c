import type { Stats } from 'node:fs';
import { access, constants, lstat, mkdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { codeOf } from '../../common/errors.ts';
import type { Environment } from '../system/environment.ts';
import { fileNamed, type Git, joinNames, readableName, splitNames } from './git.ts';
import { commitAt, Layout, readLayout } from './repository.ts';
import { emptyObject, quoted, type Scratch, withScratch } from './scratch-repository.ts';

const COPY_LIMITS = { bytes: 64 * 2 ** 20, untrackedFiles: 1000, untrackedFileBytes: 2 ** 20 };

/** A working tree as it was when a session began. */
export const Baseline = z.object({
  layout: Layout,
  sinceMs: z.number(),
  /** The commit of that time or, if files differed from it, one of Perch's own that has them as they were. */
  base: z.string().regex(/^[\da-f]+$/),
  /** The folder that holds such a commit. */
  ownObjects: z.string().nullable(),
  /** The files of which it holds a copy. */
  copied: z.array(z.string()),
  /** Untracked files that were there already, but were too large or too many to copy. */
  notCopied: z.array(z.string()),
});
export type Baseline = z.infer<typeof Baseline>;

/** A submodule's own git would run with the submodule's configuration, so only its commit is compared. */
export const DIFF = ['diff', '--no-ext-diff', '--no-textconv', '--ignore-submodules=dirty'];

export const statInTree = (tree: string, name: string): Promise<Stats | null> =>
  lstat(fileNamed(tree, name)).catch(() => null);

/** Git gives up on the whole tree at one file that it may not open. */
export const mayRead = (tree: string, name: string): Promise<boolean> =>
  access(fileNamed(tree, name), constants.R_OK).then(
    () => true,
    (error: unknown) => codeOf(error) !== 'EACCES',
  );

/** A program can set a file's time of modification back, but not its time of change. */
export const isOlder = (stats: Stats, sinceMs: number): boolean => stats.ctimeMs < sinceMs;

/** The deletion of a file is a change to the nearest folder that is left. */
async function wasDeletedBefore(tree: string, name: string, sinceMs: number): Promise<boolean> {
  const folder = path.posix.dirname(name);
  const stats = await statInTree(tree, folder);
  return stats ? isOlder(stats, sinceMs) : folder !== '.' && wasDeletedBefore(tree, folder, sinceMs);
}

/** A submodule's own log tells when it last went to another commit. False for any other folder. */
async function wasMovedBefore(tree: string, name: string, sinceMs: number): Promise<boolean> {
  const link = await readFile(fileNamed(tree, `${name}/.git`), 'utf8').catch(() => '');
  const gitFolder = path.resolve(tree, readableName(name), /^gitdir: (.+)/.exec(link)?.[1] ?? '.git');
  const stats = await statInTree(gitFolder, 'logs/HEAD');
  return stats !== null && isOlder(stats, sinceMs);
}

/** Sorts out what was uncommitted already. Perch may have started after the session, so the files' times decide. */
async function findEarlierWork(tree: string, sinceMs: number, tracked: string[], untracked: string[]) {
  const found: Record<'copied' | 'notCopied' | 'deleted', string[]> = {
    copied: [],
    notCopied: [],
    deleted: [],
  };
  const left = { ...COPY_LIMITS };
  const isUntracked = new Set(untracked);
  for (const name of new Set([...tracked, ...untracked])) {
    const stats = await statInTree(tree, name);
    if (!stats && (await wasDeletedBefore(tree, name, sinceMs))) found.deleted.push(name);
    if (stats?.isDirectory() && (await wasMovedBefore(tree, name, sinceMs))) found.copied.push(name);
    if (!stats || stats.isDirectory() || !isOlder(stats, sinceMs)) continue;
    const isWanted =
      !isUntracked.has(name) || (stats.size <= left.untrackedFileBytes && left.untrackedFiles-- > 0);
    const copies = isWanted && stats.size <= left.bytes && (await mayRead(tree, name));
    if (copies) left.bytes -= stats.size;
    found[copies ? 'copied' : 'notCopied'].push(name);
  }
  return found;
}

/** Stores a commit on top of `parent` with these files as they are now, and gives its id. */
async function commitEarlierWork(
  { git, gitApart }: Scratch,
  parent: string | null,
  { copied, deleted }: { copied: string[]; deleted: string[] },
): Promise<string> {
  await gitApart(['update-index', '--add', '--remove', '-z', '--stdin'], { input: joinNames(copied) });
  const entries = splitNames(await gitApart(['ls-files', '-z', '--stage']));
  // Unlike write-tree, fast-import stores only the folders that differ, and touches no object that it finds.
  const script = [
    'commit refs/heads/baseline\nmark :1\ncommitter Perch <> 0 +0000\ndata 0',
    ...(parent ? [`from ${parent}`] : []),
    ...deleted.map((name) => `D ${quoted(name)}`),
    ...entries.map((entry) =>
      entry.replace(/^(\d+ \w+) \d\t(.*)/s, (_, blob, name) => `M ${blob} ${quoted(name)}`),
    ),
    '\nget-mark :1\n',
  ];
  const id = await git(['fast-import', '--quiet'], { input: Buffer.from(script.join('\n'), 'latin1') });
  return id.toString().trim();
}

/** Whatever was uncommitted at `sinceMs` is copied to `ownObjects`, so that it does not pass for the session's work. */
export async function takeBaseline(
  environment: Environment,
  git: Git,
  { tree, sinceMs, ownObjects }: { tree: string; sinceMs: number; ownObjects: string },
): Promise<Baseline> {
  const layout = await readLayout(git, tree);
  const commit = await commitAt(git, sinceMs);
  const base = commit ?? emptyObject(layout, 'tree');
  const earlier = await withScratch(environment, git, { layout, ownObjects: null }, async (scratch) => {
    const tracked = splitNames(await scratch.git([...DIFF, '--name-only', '--no-renames', '-z', base, '--']));
    return findEarlierWork(tree, sinceMs, tracked, await scratch.untracked());
  });
  const { copied, notCopied, deleted } = earlier;
  const baseline = { layout, sinceMs, base, ownObjects: null, copied, notCopied };
  if (copied.length + deleted.length === 0) return baseline;
  await mkdir(ownObjects, { recursive: true, mode: 0o700 });
  const ownCommit = await withScratch(environment, git, { layout, ownObjects }, (scratch) =>
    commitEarlierWork(scratch, commit, earlier),
  );
  return { ...baseline, base: ownCommit, ownObjects };
}
