import { existsSync } from 'node:fs';
import type { HookStatus, Transport } from '../../common/hook-requests.ts';
import type { Environment } from '../environment.ts';
import { backupOf, claudeSettingsFile } from '../hooks/claude-settings-file.ts';
import {
  configuredTargets,
  everyTarget,
  forEachTarget,
  hookStatus,
  installHooks,
  uninstallHooks,
} from '../hooks/installation.ts';
import { readSettings } from '../store/settings-file.ts';

const STATE_WORDS: Record<HookStatus['state'], string> = {
  absent: 'not installed',
  installed: 'installed',
  outdated: 'out of date (run: perch hooks install)',
  missing: 'missing (run: perch hooks install)',
  unreadable: 'unreadable',
};

export function install(environment: Environment, transport?: Transport): Promise<void> {
  return forEachTarget(
    configuredTargets(environment, readSettings(environment.perchHome)),
    async (target) => {
      const changed = await installHooks(target, transport);
      const { settingsFile, clientVersion, problem } = await hookStatus(target);
      console.log(`${changed ? 'Installed the hooks' : 'The hooks are up to date'} in ${settingsFile}`);
      if (changed && existsSync(backupOf(settingsFile))) console.log(`Backup: ${backupOf(settingsFile)}`);
      if (problem) console.error(problem);
      if (!clientVersion) {
        console.error('Claude Code was not found, so only the events that every version knows were added.');
      }
    },
  );
}

export function uninstall(environment: Environment): Promise<void> {
  return forEachTarget(everyTarget(environment, readSettings(environment.perchHome)), async (target) => {
    const file = claudeSettingsFile(target.claudeDir);
    console.log(
      (await uninstallHooks(target)) ? `Removed the hooks from ${file}` : `Perch has no hooks in ${file}`,
    );
  });
}

export async function status(environment: Environment, json = false): Promise<void> {
  const targets = configuredTargets(environment, readSettings(environment.perchHome));
  const statuses = await Promise.all(targets.map(hookStatus));
  if (statuses.some(({ state }) => state === 'unreadable')) process.exitCode = 1;
  if (json) return console.log(JSON.stringify(statuses, null, 2));
  for (const { settingsFile, state, transport, problem } of statuses) {
    console.log(`${settingsFile}: ${STATE_WORDS[state]}${transport === 'file' ? ', file transport' : ''}`);
    if (problem) console.error(problem);
  }
}
