import { uniq } from 'es-toolkit';
import type { Session } from '../../common/session.ts';
import type { Environment } from '../system/environment.ts';
import { findProgram, run } from '../system/programs.ts';
import { locate } from './locate.ts';
import { runTmux, tmuxSocket } from './tmux.ts';

/** A cheap look at what is in front, which tells when `isInFront` is worth asking, and of which sessions. */
export interface Glance {
  /** Changes when the user turns to another window, tab or pane. */
  sign: string;
  mayShow(session: Session): Promise<boolean>;
}

/** Wayland tells no program what is in front, and on Windows each look would start PowerShell. */
export function canGlance({ platform, variables }: Environment): boolean {
  return platform === 'darwin' || (platform === 'linux' && !!variables.DISPLAY && !variables.WAYLAND_DISPLAY);
}

async function frontWindow(environment: Environment): Promise<{ sign: string; pid: number | null }> {
  const ask = (...command: string[]) => run(environment, command).catch(() => '');
  if (environment.platform === 'darwin') return { sign: await ask('lsappinfo', 'front'), pid: null };
  if (!findProgram(environment, 'xdotool'))
    return { sign: await ask('xprop', '-root', '_NET_ACTIVE_WINDOW'), pid: null };
  const answer = await ask('xdotool', 'getactivewindow', 'getwindowpid', 'getwindowname');
  // A working agent keeps a spinner in its terminal's title.
  return { sign: answer.replace(/[^\p{L}\p{N}]/gu, ''), pid: Number.parseInt(answer) || null };
}

export async function glance(environment: Environment, sessions: Session[]): Promise<Glance> {
  const sessionSocket = ({ terminal }: Session) => (terminal?.name === 'tmux' ? tmuxSocket(terminal) : null);
  const listings = uniq(sessions.flatMap((session) => sessionSocket(session) ?? [])).map((socket) =>
    runTmux(environment, socket, ['list-clients', '-F', '#{pane_id}']).catch(() => ''),
  );
  const panes = (await Promise.all(listings)).join(' ').split(/\s+/);
  const isHiddenInTmux = (session: Session) =>
    sessionSocket(session) !== null && !panes.includes(session.terminal?.variables.TMUX_PANE ?? '?');
  const window = sessions.every(isHiddenInTmux) ? { sign: '', pid: null } : await frontWindow(environment);
  return {
    sign: [window.sign, ...panes].join(),
    async mayShow(session) {
      if (session.viewerPid === null || isHiddenInTmux(session)) return false;
      // A multiplexer's window belongs to its client, which is no ancestor of the session.
      if (window.pid === null || sessionSocket(session) || session.terminal?.name === 'Zellij') return true;
      const location = await locate(environment, session.viewerPid).catch(() => null);
      return location?.lineage.some(({ pid }) => pid === window.pid) ?? false;
    },
  };
}
