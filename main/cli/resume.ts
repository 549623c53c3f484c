import { sessionName, shortId } from '../../common/queue.ts';
import type { ResumePreview } from '../../common/requests/sessions.ts';
import { oneLine, plural } from '../../common/text.ts';
import type { Environment } from '../system/environment.ts';
import { findMonitor } from '../system/monitor-client.ts';
import { findSession } from './find-session.ts';
import { reachSessions } from './read-sessions.ts';
import { describeSessions } from './status.ts';

export interface ResumeOptions {
  all?: boolean;
  print?: boolean;
  dismiss?: boolean;
}

async function dismiss(environment: Environment, ids: string[]): Promise<void> {
  const running = await findMonitor(environment.perchHome);
  if (running) return void (await running.call('sessions.dismiss', { ids }));
  // Only the holder of the lock may write.
  const { startMonitor } = await import('../monitor.ts');
  const monitor = await startMonitor(environment, { port: 0 });
  await monitor.call('sessions.dismiss', { ids });
  await monitor.stop();
}

function warnAboutPreview({ name, problem }: ResumePreview): void {
  if (problem) console.error(`Warning: ${oneLine(name)}: ${oneLine(problem, 1000)}`);
}

export async function resume(
  environment: Environment,
  id: string | undefined,
  options: ResumeOptions,
): Promise<void> {
  const source = await reachSessions(environment);
  const lists = await source.list();
  const sessions = id === undefined ? lists.resumable.filter(({ host }) => !host) : [findSession(lists, id)];
  if (sessions.length === 0) return console.error('There is nothing to resume.');

  const ids = sessions.map((session) => session.id);
  if (options.dismiss) {
    if (sessions.some(({ lifecycle }) => lifecycle !== 'resumable'))
      throw new Error('That session is not on offer, so there is nothing to dismiss.');
    await dismiss(environment, ids);
    return console.log(`Dismissed ${plural(ids.length, 'session')}.`);
  }

  const previews = await source.preview(ids);
  if (id === undefined && !options.all && !options.print) {
    console.log(describeSessions(sessions));
    previews.forEach(warnAboutPreview);
    return console.error(
      '\nResume one with "perch resume ID", or all with "perch resume --all". --print gives the commands; --dismiss drops the offers.',
    );
  }

  const fail = (name: string, reason: string | null) => {
    console.error(`${oneLine(name)}: ${oneLine(reason ?? '', 1000)}`);
    process.exitCode = 1;
  };
  for (const preview of previews) {
    if (!preview.command) fail(preview.name, preview.problem);
    else {
      console.log(preview.command);
      warnAboutPreview(preview);
    }
  }
  if (options.print) return;
  const results = await source.resume(previews.flatMap((preview) => (preview.command ? preview.id : [])));
  for (const session of sessions) {
    const { error, place } = results.find((result) => result.id === session.id) ?? {};
    const name = `${sessionName(session)} (${shortId(session)})`;
    if (error) fail(name, error);
    else if (place) console.log(`Resumed ${oneLine(name)} in ${oneLine(place)}`);
  }
}
