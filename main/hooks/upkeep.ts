import path from 'node:path';
import { type FSWatcher, watch } from 'chokidar';
import { messageOf } from '../../common/errors.ts';
import type { HookStatus } from '../../common/hook-requests.ts';
import type { Settings } from '../../common/settings.ts';
import type { Context } from '../context.ts';
import { claudeSettingsFile } from './claude-settings-file.ts';
import { installRecordFile } from './install-record.ts';
import { configuredTargets, forEachTarget, hookStatus, refreshHooks } from './installation.ts';

/** Long enough for an editor to finish saving, and for `perch hooks uninstall` to update its record. */
const SETTLE_MS = 300;

function warningFor(statuses: HookStatus[]): string | null {
  const problems = statuses.flatMap(({ state, problem }) =>
    state === 'missing' ? `${problem} Repair them in Settings, or run: perch hooks install` : (problem ?? []),
  );
  return problems.join(' ') || null;
}

/**
 * Keeps installed hooks current, and warns when something else removes them.
 * Returns the function that checks them now, and tells the views of any change.
 */
export function keepHooksUp(context: Context): () => Promise<HookStatus[]> {
  const { environment, signal } = context;
  const targets = () => configuredTargets(environment, context.settings());
  let published: HookStatus[] = [];
  let latest = 0;

  async function check(): Promise<HookStatus[]> {
    const run = ++latest;
    const statuses = await Promise.all(targets().map(hookStatus));
    if (run === latest && !signal.aborted && JSON.stringify(statuses) !== JSON.stringify(published)) {
      published = statuses;
      context.warn('hooks', warningFor(statuses));
      context.push('hooks.changed', statuses);
    }
    return statuses;
  }

  async function refresh(): Promise<void> {
    const failure = await forEachTarget(targets(), async (target) => {
      if (await refreshHooks(target)) context.log('Updated the installed hooks.');
    }).then(() => null, messageOf);
    const outdated = (await check()).some(({ state }) => state === 'outdated');
    if (outdated && failure) context.warn('hooks', `Perch's hooks are out of date. ${failure}`);
  }

  let timer: NodeJS.Timeout | undefined;
  let watcher: FSWatcher | undefined;
  function start(): void {
    const files = [
      installRecordFile(environment.perchHome),
      ...targets().map(({ claudeDir }) => claudeSettingsFile(claudeDir)),
    ];
    // The folders, because the files are replaced, and may not exist yet.
    const folders = files.map((file) => path.dirname(file));
    const ignored = (found: string) => ![...files, ...folders].includes(path.resolve(found));
    void watcher?.close();
    watcher = watch(folders, { ignored, ignoreInitial: true, depth: 0 })
      .on('all', () => {
        clearTimeout(timer);
        timer = setTimeout(() => void check(), SETTLE_MS);
      })
      .on('error', (error) => context.log(`Cannot watch Claude Code's settings: ${messageOf(error)}`))
      .on('ready', () => void refresh());
  }

  const relevant = ({ claudeDirs, answerFromPerch }: Settings) =>
    JSON.stringify([claudeDirs, answerFromPerch]);
  let startedFor = relevant(context.settings());
  context.subscribe(({ name, data }) => {
    if (name !== 'settings.changed' || relevant(data) === startedFor) return;
    startedFor = relevant(data);
    start();
  });
  signal.addEventListener('abort', () => {
    clearTimeout(timer);
    void watcher?.close();
  });
  start();
  return check;
}
