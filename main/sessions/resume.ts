import { messageOf } from '../../common/errors.ts';
import type { ResumeResult } from '../../common/session-requests.ts';
import type { Session } from '../../common/session.ts';
import type { Settings } from '../../common/settings.ts';
import type { Environment } from '../environment.ts';
import { launchSessions } from '../terminals/launch.ts';
import type { Launch } from '../terminals/resume-command.ts';

/** A client that was just launched takes a while to show up, and must not be launched again meanwhile. */
const STARTING_MS = 20_000;

export function launchOf(session: Session | null): Launch {
  if (!session) throw new Error('There is no such session.');
  if (session.host) throw new Error(`That session is on ${session.host.name}. Resume it there.`);
  if (session.lifecycle === 'active') throw new Error('That session is already running.');
  if (!session.projectPath) throw new Error('It is not known which folder that session ran in.');
  const { id, projectPath: cwd, claudeDir, title, terminal } = session;
  return { id, cwd, claudeDir, title, terminal };
}

interface Options {
  environment: Environment;
  settings(): Settings;
  /** Must give what is true now, as a session may have been resumed by hand a moment ago. */
  lookUp(ids: string[]): Promise<(Session | null)[]>;
}

export function createResumer({
  environment,
  settings,
  lookUp,
}: Options): (ids: string[]) => Promise<ResumeResult[]> {
  const starting = new Map<string, { at: number; endedAt: number }>();
  return async (asked) => {
    const ids = [...new Set(asked)];
    const sessions = await lookUp(ids);
    for (const [id, { at }] of starting) if (Date.now() - at > STARTING_MS) starting.delete(id);

    const results = new Map<string, ResumeResult>();
    const launches = ids.flatMap((id, index) => {
      const session = sessions[index] ?? null;
      try {
        const launch = launchOf(session);
        if (starting.get(id)?.endedAt === session?.stateSince)
          throw new Error('That session is already starting.');
        starting.set(id, { at: Date.now(), endedAt: session?.stateSince ?? 0 });
        return [launch];
      } catch (error) {
        results.set(id, { id, error: messageOf(error), place: null });
        return [];
      }
    });
    for (const result of await launchSessions(environment, settings(), launches)) {
      results.set(result.id, result);
      if (result.error) starting.delete(result.id);
    }
    return ids.flatMap((id) => results.get(id) ?? []);
  };
}
