import { lstatSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import type { Terminal } from '../../common/session.ts';
import { oneLine } from '../../common/text.ts';
import type { Environment } from '../system/environment.ts';
import type { ResumeTarget } from './resume-command.ts';
import { panesIn, paneSocket, serverPid } from './tmux-place.ts';
import { runTmux, tmuxSocket, tmuxOn } from './tmux.ts';

/** tmux runs `#(…)` in a name, and takes a final `;` for the end of a command. */
const asName = (text: string) => text.replaceAll('#', '##').replace(/;$/, '\\;');

/** tmux 3.7 refuses a dot or a colon in a window's name. */
const asWindowName = (text: string) => asName(text.replace(/[.:]/g, '_'));

/** The socket that a session was on. A restart empties /tmp, so its folder may have to be made again. */
function formerSocket(terminal: Terminal | null): string | null {
  const socket = paneSocket(terminal);
  if (!socket) return null;
  try {
    mkdirSync(path.dirname(socket), { recursive: true, mode: 0o700 });
    // With -S, tmux does not check whose server it talks to.
    const owner = lstatSync(socket, { throwIfNoEntry: false })?.uid;
    return owner === undefined || owner === process.getuid?.() ? socket : null;
  } catch {
    return null;
  }
}

export interface TmuxWindow {
  session: string;
  /** The command that shows the window; null if a client is attached to the server already. */
  attach: string[] | null;
}

type Tmux = (...args: string[]) => Promise<string>;

/** The panes that were made a moment ago to fill a layout, by the pane that each stands for. */
export type SparePanes = Map<string, string>;

/** A window that Perch has made again keeps the former one's identity in this option. */
const WAS = '@perch-was';
const NEW_PANE = ['-d', '-P', '-F', '#{pane_id}'];

const windowKey = (former: Terminal) =>
  `${former.variables.TMUX?.replace(/,-?\d+$/, '')} ${former.variables.TMUX_WINDOW}`;
const splitRows = (listing: string) => listing.split('\n').map((line) => line.split('\t'));

/** The window that a lost pane belongs in. A pane that outlived its agent has the user's shell, and is left alone. */
async function findWindow(tmux: Tmux, former: Terminal): Promise<string | undefined> {
  const { TMUX_WINDOW: windowId, TMUX_PANE: paneId = '' } = former.variables;
  const format = `#{window_id}\t#{pid}\t#{window_layout}\t#{${WAS}}`;
  const windows = splitRows(await tmux('list-windows', '-a', '-F', format).catch(() => ''));
  const isIt = ([id, pid, layout = '', was]: string[]) =>
    was === windowKey(former) ||
    (id === windowId && pid === serverPid(former) && !panesIn(layout).includes(paneId));
  return windowId && windows.find(isIt)?.[0];
}

/** Splits a new window as the former one was. `first` runs the session, and each other pane gets a shell. */
async function splitAsBefore(tmux: Tmux, first: string, former: Terminal, cwd: string, spare: SparePanes) {
  const { TMUX_WINDOW_LAYOUT: layout = '', TMUX_PANE: own = '' } = former.variables;
  await tmux('set-option', '-w', '-t', first, WAS, windowKey(former));
  const panes = panesIn(layout);
  const [before, after] = [
    panes.slice(0, Math.max(0, panes.indexOf(own))),
    panes.slice(panes.indexOf(own) + 1),
  ];
  for (const pane of [...before, ...after.toReversed()]) {
    const side = before.includes(pane) ? ['-b'] : [];
    spare.set(
      `${windowKey(former)} ${pane}`,
      await tmux('split-window', ...side, ...NEW_PANE, '-t', first, '-c', asName(cwd)),
    );
    // Each split halves a pane, which would soon leave no room.
    await tmux('select-layout', '-t', first, 'tiled');
  }
  if (panes.length > 1) await tmux('select-layout', '-t', first, layout);
}

async function newWindow(tmux: Tmux, session: string, name: string, command: string[]): Promise<string> {
  const sessions = splitRows(await tmux('list-sessions', '-F', '#{session_id}\t#S').catch(() => ''));
  const [id] = sessions.find(([, each]) => each === session) ?? [];
  const where = id ? ['new-window', '-t', `${id}:`] : ['new-session', '-s', asName(session)];
  return tmux(...where, ...NEW_PANE, '-n', asWindowName(name), '--', ...command);
}

/** Runs a command where `former` was in tmux: in its session, window and split. Without one, in the session "perch". */
export async function openTmuxWindow(
  environment: Environment,
  { terminal: former, title, cwd }: Pick<ResumeTarget, 'terminal' | 'title' | 'cwd'>,
  command: string[],
  spare: SparePanes,
): Promise<TmuxWindow> {
  const socket = formerSocket(former) ?? tmuxSocket(environment);
  const tmux: Tmux = (...args) => runTmux(environment, socket, args);
  const {
    TMUX_SESSION_NAME: session = 'perch',
    TMUX_WINDOW_NAME: name,
    TMUX_PANE: pane,
  } = former?.variables ?? {};

  async function intoItsWindow(was: Terminal): Promise<boolean> {
    const key = `${windowKey(was)} ${pane}`;
    const waiting = spare.get(key);
    const window = waiting ?? (await findWindow(tmux, was));
    if (!window) return false;
    spare.delete(key);
    await tmux(
      ...(waiting ? ['respawn-pane', '-k'] : ['split-window', '-d']),
      '-t',
      window,
      '--',
      ...command,
    );
    // The layout fits only once the window has all its panes again.
    if (!waiting)
      await tmux('select-layout', '-t', window, was.variables.TMUX_WINDOW_LAYOUT ?? '').catch(() => {});
    return true;
  }

  // A window may have no room for a split, and the session matters more than its place.
  if (!former || !(await intoItsWindow(former).catch(() => false))) {
    const first = await newWindow(tmux, session, name || oneLine(title || path.basename(cwd), 30), command);
    if (former?.variables.TMUX_WINDOW) await splitAsBefore(tmux, first, former, cwd, spare).catch(() => {});
  }
  const clients = await tmux('list-clients').catch(() => '');
  return { session, attach: clients ? null : [...tmuxOn(socket), 'attach', '-t', session] };
}
