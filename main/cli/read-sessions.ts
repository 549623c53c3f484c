import { messageOf } from '../../common/errors.ts';
import type { SessionLists } from '../../common/session.ts';
import { Settings } from '../../common/settings.ts';
import { claudeDirsOf, type Environment } from '../environment.ts';
import { readSettings } from '../store/settings-file.ts';
import { findMonitor } from './monitor-client.ts';

const warn = (_key: string, message: string | null) => void (message && console.error(`Warning: ${message}`));

export function settingsOrDefaults({ perchHome }: Environment): Settings {
  try {
    return readSettings(perchHome);
  } catch (error) {
    warn('settings', messageOf(error));
    return Settings.parse({});
  }
}

/** What a monitor would show if it started now. Nothing is stored, and the spool stays for the next one. */
async function lookWithoutMonitor(environment: Environment, withFigures: boolean): Promise<SessionLists> {
  const [{ restore }, { createBoard }, { createTracker }, { createSpoolDrain }, { spoolFolder }] =
    await Promise.all([
      import('../store/restore.ts'),
      import('../sessions/board.ts'),
      import('../sessions/tracker.ts'),
      import('../sessions/spool-drain.ts'),
      import('../sources/spool.ts'),
    ]);
  const { perchHome } = environment;
  const settings = settingsOrDefaults(environment);
  const { records, drained, history } = restore({
    perchHome,
    claudeDirs: claudeDirsOf(environment, settings),
    repair: false,
    warn,
  });
  const board = createBoard(records, { commit() {}, find: (id) => history?.find(id) }, () => {});
  const tracker = createTracker({
    environment,
    board,
    settings: () => settings,
    watching: false,
    onTranscriptChange() {},
  });
  createSpoolDrain({
    folder: spoolFolder(perchHome),
    board,
    receive: tracker.receive,
    drained,
    remove: false,
    warn,
  })();
  await tracker.reconcile();
  tracker.tick(0);
  if (withFigures) {
    const { readFigures } = await import('../usage/read-figures.ts');
    const { sessions, resumable } = board.list();
    for (const session of [...sessions, ...resumable]) {
      const figures = readFigures(perchHome, session);
      if (figures)
        board.dispatch({ kind: 'figures', sessionId: session.id, at: Date.now(), now: Date.now(), figures });
    }
  }
  board.commit();
  history?.close();
  return board.list();
}

/** The sessions, whether or not a monitor is running. Without one, figures mean reading whole transcripts. */
export async function readSessions(
  environment: Environment,
  { withFigures = false } = {},
): Promise<SessionLists> {
  const monitor = await findMonitor(environment.perchHome);
  return monitor ? monitor.call('sessions.list', undefined) : lookWithoutMonitor(environment, withFigures);
}
