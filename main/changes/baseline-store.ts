import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { attempt } from 'es-toolkit';
import { ChangeCounts } from '../../common/changes.ts';
import type { Environment } from '../system/environment.ts';
import { readJson, writePrivately } from '../system/files.ts';
import { Baseline, takeBaseline } from './baseline.ts';
import type { Git } from './git.ts';

const nameFor = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 20);

/** Perch's folder may have been moved or emptied since. */
export const isWhole = ({ ownObjects }: Baseline): boolean => !ownObjects || existsSync(ownObjects);

/** A folder for each session, with its latest counts and a baseline for each working tree that it has been in. */
export function baselineStore(
  environment: Environment,
  folder = path.join(environment.perchHome, 'changes'),
) {
  const sessionFolder = (id: string) => path.join(folder, nameFor(id));
  const countsFile = (id: string) => path.join(sessionFolder(id), 'counts.json');
  const baselineFolder = (id: string, tree: string) => path.join(sessionFolder(id), nameFor(tree));
  const remove = (name: string) => rm(name, { recursive: true, force: true }).catch(() => {});
  // What could not be written is worked out again after a restart, and the session store reports the disk.
  const save = (file: string, value: unknown) =>
    void attempt(() => writePrivately(file, JSON.stringify(value)));

  return {
    find(id: string, tree: string): Baseline | null {
      const baseline = readJson(`${baselineFolder(id, tree)}.json`, Baseline);
      return baseline && isWhole(baseline) ? baseline : null;
    },
    async take(git: Git, id: string, tree: string, sinceMs: number): Promise<Baseline> {
      const baseline = await takeBaseline(environment, git, {
        tree,
        sinceMs,
        ownObjects: baselineFolder(id, tree),
      });
      save(`${baselineFolder(id, tree)}.json`, baseline);
      return baseline;
    },
    counts: (id: string) => readJson(countsFile(id), ChangeCounts),
    saveCounts: (id: string, counts: ChangeCounts | null) => save(countsFile(id), counts),
    forget: (id: string) => remove(sessionFolder(id)),
    async keepOnly(ids: () => Iterable<string>): Promise<void> {
      const names = await readdir(folder).catch(() => []);
      const kept = new Set([...ids()].map(nameFor));
      for (const name of names) if (!kept.has(name)) await remove(path.join(folder, name));
    },
  };
}
