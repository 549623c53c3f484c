import { messageOf } from '../../common/errors.ts';
import { agentTitle } from '../../common/session-name.ts';
import type { Jump } from '../../common/requests/jump.ts';
import { sessionName } from '../../common/queue.ts';
import type { Session } from '../../common/session.ts';
import { shellLine } from '../../common/shell.ts';
import { oneLine } from '../../common/text.ts';
import type { Environment } from '../system/environment.ts';
import type { Pane, WindowHints } from './adapter.ts';
import { findPane, chooseWindowSystem } from './choose-adapter.ts';
import { isOnlyTab, locate, type TerminalLocation } from './locate.ts';

type Outcome = Omit<Jump, 'id'>;

const DEEPEST_NESTING = 3;

const missed = (place: string): Outcome => ({ raised: false, selected: false, nearby: false, place });
const whyFailed = (action: Promise<unknown>): Promise<string | null> => action.then(() => null, messageOf);

function hasDesktop({ platform, variables }: Environment): boolean {
  return platform !== 'linux' || Boolean(variables.DISPLAY || variables.WAYLAND_DISPLAY);
}

const SHORTFALLS = {
  window: 'Perch could raise only its window, which may show another tab',
  application: 'Perch could raise only the application, which may show another window or tab',
};

/** How far a jump came, with the reason if that was not all the way. */
interface Progress {
  obstacle: string | null;
  nearby: boolean;
}

const ARRIVED: Progress = { obstacle: null, nearby: false };

/** Raises the window around a pane, or around a terminal that offers none. */
async function raiseWindow(
  environment: Environment,
  location: TerminalLocation,
  hints: WindowHints,
  selected: Pane | null,
): Promise<Progress> {
  const title = selected?.windowTitle ?? hints.title;
  const raised =
    selected?.raises ??
    (await chooseWindowSystem(environment).raise(environment, location, { ...hints, title }));
  if (raised === 'session') return ARRIVED;
  const showsPane = selected && !selected.raises && (raised === 'window' || selected.leadsApplication);
  return showsPane || (await isOnlyTab(environment, location))
    ? ARRIVED
    : { obstacle: SHORTFALLS[raised], nearby: true };
}

/** Selects the pane, then does the same for whatever displays it, out to the window. */
export async function raise(
  environment: Environment,
  location: TerminalLocation,
  hints: WindowHints,
  depth = 0,
): Promise<Outcome & Progress> {
  const pane = await findPane(environment, location, hints);
  const where = `is in ${pane?.place ?? `${location.name ?? 'a terminal'}${location.tty ? ` on ${location.tty}` : ''}`}`;
  const notSelected = pane && (await whyFailed(pane.select()));
  if (pane?.attach)
    return {
      ...missed(`${where}, but nothing shows it. Run: ${shellLine(pane.attach)}`),
      detached: !notSelected,
      obstacle: 'nothing shows it',
    };
  const selected = notSelected ? null : pane;

  async function raiseWhatShowsIt(): Promise<Progress> {
    // On a console or over SSH, selecting the pane is all that there is to do.
    if (selected && !selected.raises && !hasDesktop(environment)) return ARRIVED;
    const client = pane?.clientPid && depth < DEEPEST_NESTING && (await locate(environment, pane.clientPid));
    if (client) return raise(environment, client, hints, depth + 1);
    return raiseWindow(environment, location, hints, selected).catch((error: unknown) => ({
      obstacle: messageOf(error),
      nearby: false,
    }));
  }

  const outer = await raiseWhatShowsIt();
  const obstacle = notSelected ?? outer.obstacle;
  return {
    raised: !obstacle,
    selected: selected !== null && selected.raises !== 'window',
    nearby: outer.nearby || (obstacle !== null && outer.obstacle === null),
    obstacle,
    place: obstacle ? `${where}, but ${obstacle}.` : `${where}.`,
  };
}

async function reach(
  environment: Environment,
  session: Session,
  pid: number | null,
  attach?: string[],
): Promise<Outcome> {
  const { host, terminal } = session;
  if (host) {
    const inside = [terminal?.name, terminal?.variables.TMUX_SESSION_NAME].filter(Boolean).join(' session ');
    return missed(
      `is on another machine${inside && `, in ${inside}`}. Run: ${shellLine(['ssh', host.name])}`,
    );
  }
  if (session.lifecycle !== 'active') return missed('has ended.');
  const advice = attach ? ` To show it, run: ${shellLine(attach)}` : '';
  if (pid === null && session.background) return missed(`runs in the background.${advice}`);
  const location = pid === null ? null : await locate(environment, pid);
  if (!location) return missed('has no process that Perch can see. It may be in a container.');

  const outcome = await raise(environment, location, {
    title: agentTitle(session),
    folder: session.projectPath,
  });
  return outcome.raised || outcome.nearby || location.name || location.tty
    ? outcome
    : missed(`has no terminal (process ${pid}).${advice}`);
}

export const named = (session: Session, { raised, selected, nearby, detached, place }: Outcome): Jump => ({
  id: session.id,
  raised,
  selected,
  nearby,
  detached,
  place: `${oneLine(sessionName(session))} ${oneLine(place, 500)}`,
});

/** `pid` must be known to be the process that shows the session on this machine. */
export async function jump(
  environment: Environment,
  session: Session,
  pid: number | null,
  attach?: string[],
): Promise<Jump> {
  return named(session, await reach(environment, session, pid, attach));
}
