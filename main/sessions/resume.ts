import { existsSync } from 'node:fs';
import { messageOf } from '../../common/errors.ts';
import { sessionName } from '../../common/queue.ts';
import type { ResumePreview, ResumeResult } from '../../common/requests/sessions.ts';
import { splitSessionId } from '../../common/session-id.ts';
import type { Settings } from '../../common/settings.ts';
import type { Agent } from '../agents/agent.ts';
import type { Environment } from '../system/environment.ts';
import { launchSessions } from '../terminals/launch.ts';
import { resumeLine, type ResumeTarget } from '../terminals/resume-command.ts';
import type { SessionTable } from './table.ts';

/** What the history knows of a session whose transcript still exists. */
export interface PastLaunch {
  home: string | null;
  cwd: string;
  title: string | null;
}
export type FindPast = (id: string) => Promise<PastLaunch | null>;

interface Options {
  environment: Environment;
  agents: readonly Agent[];
  settings(): Settings;
  table: SessionTable;
  findPast: FindPast;
}

export interface Resumer {
  preview(ids: string[]): Promise<ResumePreview[]>;
  /** The table must be current, since a session may have been resumed by hand a moment ago. */
  resume(ids: string[]): Promise<ResumeResult[]>;
}

const UNKNOWN_OPTIONS =
  'Perch could not read the options that it was started with, so any limits and tools that they set are missing from this command.';

export function createResumer({ environment, agents, settings, table, findPast }: Options): Resumer {
  async function plan(id: string): Promise<{ target: ResumeTarget; doubt: string | null }> {
    const host = table.get(id)?.host;
    if (host) throw new Error(`That session is on ${host.name}. Resume it there.`);
    const record = table.find(id);
    if (record?.lifecycle === 'active') throw new Error('That session is already running.');
    const known = record?.cwd && record.confirmed ? { ...record, cwd: record.cwd } : await findPast(id);
    if (!known) throw new Error('That session has no transcript to resume from.');
    const { agent: agentId, ownId } = splitSessionId(id);
    const agent = agents.find((one) => one.id === agentId);
    if (!agent || !/^(?!-)\P{Cc}+$/u.test(ownId))
      throw new Error(`${JSON.stringify(id)} is not a session id.`);
    const launch = record?.launch ?? null;
    const command = agent.resume({ id: ownId, home: known.home, launch }, environment);
    // Attaching restarts a lost background session with its own saved options. Any other way may make a copy.
    const attach =
      record?.lifecycle === 'resumable' && record.ended?.wasInBackground && agent.attach?.(ownId);
    const target = {
      id,
      cwd: known.cwd,
      command: attach ? { ...command, argv: attach } : command,
      background: Boolean(attach),
      // After a crash, the first try may only find out that the session has died.
      triesTwice: Boolean(attach),
      title: known.title,
      terminal: record?.terminal ?? null,
      lastActivityAt: record && Math.floor(record.lastActivityAt / 1000),
    };
    return { target, doubt: attach ? null : launch ? launch.doubt : UNKNOWN_OPTIONS };
  }

  async function previewOne(id: string): Promise<ResumePreview> {
    const session = table.get(id);
    const name = session && sessionName(session);
    const rest = { place: null, cutOff: session?.cutOff ?? false };
    try {
      const { target, doubt } = await plan(id);
      const problem = existsSync(target.cwd) ? doubt : `Its folder is gone: ${target.cwd}`;
      return {
        id,
        name: name ?? target.title ?? id,
        command: resumeLine(environment, target),
        problem,
        ...rest,
      };
    } catch (error) {
      return { id, name: name ?? id, command: null, problem: messageOf(error), ...rest };
    }
  }

  return {
    preview: (ids) => Promise.all(ids.map(previewOne)),
    async resume(asked) {
      const ids = [...new Set(asked)];
      const results: ResumeResult[] = [];
      const targets: ResumeTarget[] = [];
      for (const id of ids) {
        await plan(id).then(
          ({ target }) => targets.push(target),
          (error: unknown) => results.push({ id, error: messageOf(error), place: null }),
        );
      }
      const nested = agents.flatMap((agent) => agent.nestedVariables);
      results.push(...(await launchSessions(environment, settings(), targets, nested)));
      return ids.flatMap((id) => results.filter((result) => result.id === id));
    },
  };
}
