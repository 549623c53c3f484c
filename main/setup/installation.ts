import { mkdirSync } from 'node:fs';
import { attempt } from 'es-toolkit';
import { messageOf } from '../../common/errors.ts';
import type { HookPreview, Transport } from '../../common/requests/setup.ts';
import { writeError } from '../system/files.ts';
import type { HookFile } from '../system/hook-file.ts';
import {
  applyChanges,
  type FileChange,
  isLink,
  missingPaths,
  readExactly,
  removeEmptyFolders,
  unifiedDiff,
} from './file-changes.ts';
import {
  currentHooks,
  type FoundFile,
  inspectHooks,
  type InstalledHooks,
  namingFile,
  readFile,
  removedHooks,
  wantedHooks,
} from './inspect-hooks.ts';
import { recordChange } from './install-record.ts';
import { hookEndpoint, type Target } from './targets.ts';

export interface Outcome {
  changed: boolean;
  backups: string[];
}

export interface PlannedFile extends FileChange {
  /** Whether the text has anything of the user's that the backup lacks. */
  needsBackup: boolean;
}

export const backupFile = (file: string): string => `${file}.perch-backup`;
/** The status line may be in the same file as the hooks, and comes and goes by itself, so it has another backup. */
export const statusLineBackup = (file: string): string => `${file}.perch-limits-backup`;

/** The text from before the first install: null if there was no file, and undefined if that is not known. */
function originalText(
  { record }: InstalledHooks,
  { plan, text, present }: FoundFile,
): string | null | undefined {
  if (!present.length) return text;
  if (record?.created.includes(plan.path) && !isLink(plan.path)) return null;
  try {
    const backup = readExactly(backupFile(plan.path));
    return backup === null || plan.inspect(backup).present.length ? undefined : backup;
  } catch {
    return undefined;
  }
}

/** The file with exactly these of Perch's parts. With none, it has the bytes of `original` again. */
export function planText(
  { plan, text, present }: FoundFile,
  original: string | null | undefined,
  names: string[],
): PlannedFile {
  const keepsHooks = plan.wanted.some((name) => names.includes(name));
  const edited = plan.edit(text, keepsHooks ? names : [], original);
  // Each start of Perch comes here, and the rest parses the file a hundred times.
  if (keepsHooks && edited === text)
    return { file: plan.path, before: text, after: text, needsBackup: false };
  const bare = keepsHooks ? plan.edit(text, [], original) : edited;
  // Taking hooks out cannot tell `{ }` from `{}`, nor an empty file from none. The original can, while it is current.
  const isAsInstalled =
    present.length > 0 &&
    original !== undefined &&
    bare === plan.edit(plan.edit(original, present), [], original);
  const after = !keepsHooks && isAsInstalled ? original : edited;
  return { file: plan.path, before: text, after, needsBackup: bare !== null && !isAsInstalled };
}

/** Whichever of the hooks and the status line came second has the first in its backup, which must lose it too. */
export function planBackup(
  plan: HookFile,
  backup: string,
  original: string | null | undefined,
): FileChange[] {
  const [, change] = attempt(() => {
    const found = readFile({ ...plan, path: backup });
    return found.present.length > 0 && planText(found, original, []);
  });
  return change ? [change] : [];
}

function planChanges(found: InstalledHooks, names: string[]): PlannedFile[] {
  return found.files
    .map((file) => namingFile(file.plan.path, () => planText(file, originalText(found, file), names)))
    .filter(({ before, after }) => before !== after);
}

/** `removed` stay in the record, so that they are still known to be missing. */
function carryOut(found: InstalledHooks, names: string[], removed: string[] = []): Outcome {
  const { environment, home, transport, qualifier, record, files } = found;
  const changes = planChanges(found, names);
  const backups = changes.flatMap(({ file, before, needsBackup }) =>
    needsBackup ? { file: backupFile(file), after: before } : [],
  );
  const usersOwn = files.flatMap(({ plan, text, present }) =>
    text !== null && !present.length ? plan.path : [],
  );
  const made = [...(record?.created ?? []), ...changes.flatMap(({ file }) => missingPaths(file))];
  const created = [...new Set(made)].filter((entry) => !usersOwn.includes(entry));
  const installed = names.length
    ? { agent: qualifier, transport, hooks: [...names, ...removed], created }
    : null;
  if (installed) makeSpool(hookEndpoint(found, transport).spoolFolder);
  // Perch's own folder comes first, so that the agent's files stay untouched if it takes no writes.
  applyChanges([
    ...recordChange(environment.perchHome, home, installed),
    ...backups.map((backup) => ({
      ...backup,
      before: namingFile(backup.file, () => readExactly(backup.file)),
    })),
    ...changes,
    ...(installed ? [] : files).flatMap((file) =>
      planBackup(file.plan, statusLineBackup(file.plan.path), originalText(found, file)),
    ),
  ]);
  if (!installed) removeEmptyFolders(created);
  return { changed: changes.length > 0, backups: backups.map(({ file }) => file) };
}

/** The hook creates no folder, so that it leaves no trace once Perch's is deleted. */
export function makeSpool(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw writeError(folder, error);
  }
}

async function inspectForInstall(target: Target, transport?: Transport): Promise<InstalledHooks> {
  const found = await inspectHooks(target, 'install', transport);
  if (found.client?.refusal) throw new Error(found.client.refusal);
  return found;
}

export async function installHooks(target: Target, transport?: Transport): Promise<Outcome> {
  const found = await inspectForInstall(target, transport);
  return carryOut(found, wantedHooks(found));
}

export async function uninstallHooks(target: Target): Promise<Outcome> {
  return carryOut(await inspectHooks(target, 'read'), []);
}

/** Brings the hooks that are there up to date, and restores none that someone removed. True if a file changed. */
export async function refreshHooks(target: Target): Promise<boolean> {
  const found = await inspectHooks(target, 'judge');
  const names = found.present.length && !found.client?.refusal ? currentHooks(found) : [];
  return names.length > 0 && carryOut(found, names, removedHooks(found)).changed;
}

export async function previewHooks(target: Target, action: 'install' | 'uninstall'): Promise<HookPreview> {
  const place = { agent: target.agent.id, home: target.home };
  try {
    const found = await (action === 'install' ? inspectForInstall(target) : inspectHooks(target, 'read'));
    const changes = planChanges(found, action === 'install' ? wantedHooks(found) : []);
    const files = changes.map((change) => ({ file: change.file, diff: unifiedDiff(change) }));
    return { ...place, files, problem: null };
  } catch (error) {
    return { ...place, files: [], problem: messageOf(error) };
  }
}

/** One folder's failure does not hold up the others; all reasons are thrown at the end. */
export async function forEachTarget<Each>(targets: Each[], work: (target: Each) => unknown): Promise<void> {
  const reasons = new Set<string>();
  for (const target of targets) {
    try {
      await work(target);
    } catch (error) {
      reasons.add(messageOf(error));
    }
  }
  if (reasons.size) throw new Error([...reasons].join('\n'));
}
