import type { IndexProgress } from '../../common/usage-requests.ts';
import { claudeDirsOf, type Environment } from '../environment.ts';
import { readSettings } from '../store/settings-file.ts';
import { index } from './indexer.ts';
import type { Stage } from './scan.ts';
import { listTranscripts } from './transcript-files.ts';
import { type UsageDatabase, usageStore } from './usage-database.ts';

const SLICE_MS: Record<Stage, number> = { usage: 1000, text: 200 };

/** For commands: brings these stages of the history up to date in this process, then reads from it. */
export async function withFreshHistory<Result>(
  environment: Environment,
  stages: readonly Stage[],
  read: (database: UsageDatabase) => Result,
  onProgress?: (progress: IndexProgress) => void,
): Promise<Result> {
  const files = listTranscripts(claudeDirsOf(environment, readSettings(environment.perchHome)));
  const store = usageStore(environment.perchHome, (message) => console.error(`perch: ${message}`));
  try {
    return await store.use((database) => {
      for (const stage of stages)
        for (const progress of index(database, stage, files, SLICE_MS[stage])) onProgress?.(progress);
      return read(database);
    });
  } finally {
    store.close();
  }
}
