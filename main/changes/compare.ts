import { chunk } from 'es-toolkit';
import type { ChangedFile } from '../../common/changes.ts';
import type { Environment } from '../system/environment.ts';
import { type Baseline, DIFF, isOlder, mayRead, statInTree } from './baseline.ts';
import { type Git, joinNames, readableName, splitNames } from './git.ts';
import { emptyObject, LARGE_FILE_BYTES, type Scratch, withScratch } from './scratch-repository.ts';

const FILES_AT_ONCE = 200;
const STATUSES: Record<string, ChangedFile['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

/** A working tree beside its baseline. */
export interface Comparison {
  files(): Promise<ChangedFile[]>;
  /** The paths that differ from this commit. */
  differingFrom(commit: string | null): Promise<Set<string>>;
  patch(enoughBytes?: number): Promise<Buffer>;
}

/** Asking about every file at once would hold up all else that the monitor reads. */
async function keepWhere(names: string[], test: (name: string) => Promise<boolean>): Promise<string[]> {
  const kept: string[] = [];
  for (const some of chunk(names, FILES_AT_ONCE)) {
    const passed = await Promise.all(some.map(test));
    kept.push(...some.filter((_, index) => passed[index]));
  }
  return kept;
}

/** Git compares only what its index names. An entry with no times makes it read the file, and stores nothing. */
async function addNewFiles(scratch: Scratch, baseline: Baseline, paths: string[]): Promise<void> {
  const { tree } = baseline.layout;
  const notCopied = new Set(baseline.notCopied);
  const isUntouched = async (name: string) => {
    const stats = notCopied.has(name) && (await statInTree(tree, name));
    return stats && isOlder(stats, baseline.sinceMs);
  };
  const names = [
    ...(await keepWhere(
      await scratch.untracked(paths),
      async (name) => !(await isUntouched(name)) && mayRead(tree, name),
    )),
    // A copied file that has since come to be ignored would otherwise read as deleted.
    ...(await keepWhere(baseline.copied, async (name) => (await statInTree(tree, name))?.isFile() ?? false)),
  ];
  if (names.length === 0) return;
  const blob = emptyObject(baseline.layout, 'blob');
  // Git inserts each entry into a sorted list, which is quick only at its end.
  const input = joinNames(names.toSorted().map((name) => `100644 ${blob}\t${name}`));
  await scratch.git(['update-index', '-z', '--index-info'], { input });
}

/** Reads `--raw --numstat -z`, which lists the files with their statuses, and then again with their counts. */
async function readFiles(tree: string, fields: string[]): Promise<ChangedFile[]> {
  let at = 0;
  const next = () => fields[at++] ?? '';
  const statuses = new Map<string, ChangedFile['status']>();
  while (fields[at]?.startsWith(':')) {
    const status = STATUSES[next().split(' ')[4]?.charAt(0) ?? ''] ?? 'modified';
    if (status === 'renamed') next();
    statuses.set(next(), status);
  }
  const files: ChangedFile[] = [];
  while (at < fields.length) {
    const [, added, removed, ownName] = /^([\d-]+)\t([\d-]+)\t(.*)/s.exec(next()) ?? [];
    const renamedFrom = ownName ? null : readableName(next());
    const name = ownName || next();
    const isLarge = added === '-' && ((await statInTree(tree, name))?.size ?? 0) > LARGE_FILE_BYTES;
    files.push({
      path: readableName(name),
      renamedFrom,
      status: statuses.get(name) ?? 'modified',
      content: isLarge ? 'large' : added === '-' ? 'binary' : 'text',
      added: Number(added) || 0,
      removed: Number(removed) || 0,
    });
  }
  return files;
}

/** With `paths`, only those files are looked at. */
export function compare<Result>(
  environment: Environment,
  git: Git,
  baseline: Baseline,
  paths: string[],
  work: (comparison: Comparison) => Promise<Result>,
): Promise<Result> {
  const { layout, base } = baseline;
  return withScratch(environment, git, baseline, async (scratch) => {
    await addNewFiles(scratch, baseline, paths);
    const diff = (options: string[], enoughBytes?: number) =>
      scratch.git([...DIFF, ...options, '--', ...paths], { enoughBytes });
    return work({
      files: async () =>
        readFiles(layout.tree, splitNames(await diff(['-M', '--raw', '--numstat', '-z', base]))),
      async differingFrom(commit) {
        const names = await diff([
          '--no-renames',
          '--name-only',
          '-z',
          commit ?? emptyObject(layout, 'tree'),
        ]);
        return new Set(splitNames(names).map(readableName));
      },
      patch: (enoughBytes) => diff(['-M', base], enoughBytes),
    });
  });
}
