import { mkdirSync } from 'node:fs';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { codeOf, messageOf } from '../../common/errors.ts';
import type { HookStatus, Transport } from '../../common/hook-requests.ts';
import type { Settings } from '../../common/settings.ts';
import { eventsKnownTo, OBSERVED_EVENTS } from '../claude/hook-events.ts';
import {
  emptyListsIn,
  type Hook,
  parseClaudeSettings,
  perchHooksIn,
  withPerchHooks,
} from '../claude/settings-hooks.ts';
import { claudeDirsOf, type Environment } from '../environment.ts';
import { spoolFolder } from '../sources/spool.ts';
import { claudeSettingsFile, readClaudeSettings, writeClaudeSettings } from './claude-settings-file.ts';
import { clientVersion } from './client-version.ts';
import { observerHandler } from './hook-command.ts';
import { type Installed, readInstallRecord, recordInstall } from './install-record.ts';

/** One Claude Code folder, and what decides which hooks belong in it. */
export interface Target {
  environment: Environment;
  settings: Settings;
  claudeDir: string;
}

const union = (...lists: string[][]) => [...new Set(lists.flat())];

/** Read after anything slow, and written back in the same tick, since Claude Code edits the file too. */
function inspect({ environment, claudeDir }: Target) {
  const file = readClaudeSettings(claudeDir);
  const hooks = perchHooksIn(file.text);
  const observers = hooks.filter(({ kind }) => kind !== 'answer');
  const present = observers.map(({ event }) => event);
  const record: Installed | undefined = readInstallRecord(environment.perchHome)[claudeDir];
  const found = observers[0]?.kind;
  const transport: Transport = found === 'http' || found === 'file' ? found : (record?.transport ?? 'http');
  return { file, hooks, present, record, transport };
}
type Found = ReturnType<typeof inspect>;

/** Without a version to go by, the events that an earlier install knew to be safe still are. */
const supportedEvents = (version: string | null, { present }: Found) =>
  version
    ? eventsKnownTo(version)
    : union(
        eventsKnownTo(null),
        present.filter((event) => OBSERVED_EVENTS.includes(event)),
      );

/** The events that someone else took out. With no record of the install, any gap may be deliberate. */
const removedEvents = (supported: string[], { present, record }: Found) =>
  supported.filter((event) => !present.includes(event) && (record?.events.includes(event) ?? true));

function change(target: Target, found: Found, events: string[], transport = found.transport) {
  const { file, record } = found;
  const handler = observerHandler(target.environment, transport);
  const wanted: Hook[] = events.map((event) => ({ event, handler }));
  const keptEmpty = found.hooks.length ? (record?.keptEmpty ?? []) : emptyListsIn(file.text);
  return { text: withPerchHooks(file.text, wanted, keptEmpty), installed: { transport, events, keptEmpty } };
}

const installation = (target: Target, version: string | null, found: Found, transport?: Transport) =>
  change(target, found, supportedEvents(version, found), transport);

function update(target: Target, version: string | null, found: Found) {
  const supported = supportedEvents(version, found);
  const removed = removedEvents(supported, found);
  const { text, installed } = change(
    target,
    found,
    supported.filter((event) => !removed.includes(event)),
  );
  return { text, removed, installed: { ...installed, events: union(installed.events, removed) } };
}

function apply(target: Target, { file }: Found, { text, installed }: ReturnType<typeof change>): boolean {
  const { perchHome } = target.environment;
  // The hook creates no folder, so that it leaves no trace once Perch's is deleted.
  mkdirSync(spoolFolder(perchHome), { recursive: true, mode: 0o700 });
  if (text !== file.text) writeClaudeSettings(file, text);
  recordInstall(perchHome, target.claudeDir, installed);
  return text !== file.text;
}

function explained<Result>({ claudeDir }: Target, verb: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    const readOnly = verb === 'change' && ['EACCES', 'EPERM', 'EROFS'].includes(String(codeOf(error)));
    const reason = readOnly
      ? `it, or a folder that Perch needs, is read-only (${messageOf(error)})`
      : messageOf(error);
    throw new Error(`Cannot ${verb} ${claudeSettingsFile(claudeDir)}: ${reason}.`, { cause: error });
  }
}

async function withFindings<Result>(
  target: Target,
  verb: 'read' | 'change',
  work: (version: string | null, found: Found) => Result,
): Promise<Result> {
  const version = await clientVersion(target.environment, target.claudeDir);
  return explained(target, verb, () => work(version, inspect(target)));
}

/** Resolves to whether the file changed. The transport stays as it was unless one is given. */
export function installHooks(target: Target, transport?: Transport): Promise<boolean> {
  return withFindings(target, 'change', (version, found) =>
    apply(target, found, installation(target, version, found, transport)),
  );
}

export function previewInstall(target: Target): Promise<{ settingsFile: string; diff: string }> {
  return withFindings(target, 'read', (version, found) => {
    const { file, saved, text: before } = found.file;
    const { text } = installation(target, version, found);
    const options = { headerOptions: FILE_HEADERS_ONLY };
    const diff = createTwoFilesPatch(
      file,
      file,
      saved === null ? '' : before,
      text,
      undefined,
      undefined,
      options,
    );
    return { settingsFile: file, diff: text === before ? '' : diff };
  });
}

/** Brings the hooks that are there up to date, and adds only events that were never installed. */
export function refreshHooks(target: Target): Promise<boolean> {
  return withFindings(
    target,
    'change',
    (version, found) => found.present.length > 0 && apply(target, found, update(target, version, found)),
  );
}

export function uninstallHooks(target: Target): boolean {
  return explained(target, 'change', () => {
    const found = inspect(target);
    const { text } = change(target, found, []);
    if (text !== found.file.text) writeClaudeSettings(found.file, text);
    recordInstall(target.environment.perchHome, target.claudeDir, undefined);
    return text !== found.file.text;
  });
}

function judge(target: Target, version: string | null, found: Found): Pick<HookStatus, 'state' | 'problem'> {
  const { file, text } = found.file;
  if (!found.present.length) {
    return found.record
      ? { state: 'missing', problem: `Something removed Perch's hooks from ${file}.` }
      : { state: 'absent', problem: null };
  }
  const updated = update(target, version, found);
  if (updated.removed.length) {
    return { state: 'missing', problem: `${file} lacks Perch's hooks for ${updated.removed.join(', ')}.` };
  }
  const disabled = parseClaudeSettings(text).disableAllHooks;
  return {
    state: updated.text === text ? 'installed' : 'outdated',
    problem: disabled ? `${file} sets disableAllHooks, so Claude Code runs no hook.` : null,
  };
}

export async function hookStatus(target: Target): Promise<HookStatus> {
  const place = { claudeDir: target.claudeDir, settingsFile: claudeSettingsFile(target.claudeDir) };
  try {
    return await withFindings(target, 'read', (version, found) => ({
      ...place,
      ...judge(target, version, found),
      transport: found.present.length ? found.transport : null,
      clientVersion: version,
    }));
  } catch (error) {
    return { ...place, state: 'unreadable', problem: messageOf(error), transport: null, clientVersion: null };
  }
}

export function configuredTargets(environment: Environment, settings: Settings): Target[] {
  return claudeDirsOf(environment, settings).map((claudeDir) => ({ environment, settings, claudeDir }));
}

/** Also the folders that got hooks under another `CLAUDE_CONFIG_DIR`, or have since left the settings. */
export function everyTarget(environment: Environment, settings: Settings): Target[] {
  const recorded = Object.keys(readInstallRecord(environment.perchHome));
  return configuredTargets(environment, { ...settings, claudeDirs: [...settings.claudeDirs, ...recorded] });
}

/** One folder's failure does not hold up the others; all reasons are thrown at the end. */
export async function forEachTarget(targets: Target[], work: (target: Target) => unknown): Promise<void> {
  const reasons: string[] = [];
  for (const target of targets) {
    try {
      await work(target);
    } catch (error) {
      reasons.push(messageOf(error));
    }
  }
  if (reasons.length) throw new Error(reasons.join('\n'));
}
