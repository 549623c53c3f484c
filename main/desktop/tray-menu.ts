import { countAttention, previewText } from '../../common/attention.ts';
import type { Destination } from '../../common/requests/desktop.ts';
import {
  agentNames,
  titledNames,
  LIVE_GROUPS,
  withoutTeammates,
  inGroups,
  bracketedModes,
  teammateName,
  teammatesByLead,
  formatDuration,
  GROUP_TITLES,
  inGroup,
  resumableBatches,
  shortId,
} from '../../common/queue.ts';
import type { Session, SessionLists } from '../../common/session.ts';
import { plural } from '../../common/text.ts';

export type Action =
  | { kind: 'open'; destination?: Destination }
  | { kind: 'jump'; id?: string }
  | { kind: 'resume' | 'dismiss' | 'markSeen'; ids: string[] }
  | { kind: 'copyCommand'; id: string }
  | { kind: 'pause'; paused: boolean }
  | { kind: 'decide'; requestId: string; decision: 'allow' | 'deny' }
  | { kind: 'switcher' | 'replay' | 'showLog' | 'quit' };

/** An item with neither an action nor a submenu is a heading. */
export type MenuItem =
  | 'separator'
  | { label: string; action?: Action; checked?: boolean; submenu?: MenuItem[] };

export interface TrayIcon {
  state: 'none' | 'working' | 'finished' | 'blocked';
  count: number;
}

export interface TrayView {
  icon: TrayIcon;
  tooltip: string;
  menu: MenuItem[];
}

const ROWS_PER_GROUP = 10;
const ROWS_PER_SUBMENU = 30;
const OPEN: Action = { kind: 'open', destination: { view: 'sessions' } };

function describeWait(session: Session, now: number): string {
  const label = previewText(session, 50);
  if (session.host?.reachable === false) return `${label} · unreachable`;
  if (session.status === 'working' || session.wakes || session.snoozedUntil) return label;
  const waited = now - session.stateSince;
  // A native menu cannot tick, so seconds would be wrong by the time they were read.
  return `${label} · ${waited < 60 ? 'just now' : formatDuration(waited)}`;
}

function foldedRows(sessions: Session[], row: (session: Session) => MenuItem | MenuItem[]): MenuItem[] {
  const shown = sessions.slice(0, ROWS_PER_GROUP).flatMap(row);
  const rest = sessions.slice(ROWS_PER_GROUP);
  if (rest.length === 0) return shown;
  const submenu = rest.slice(0, ROWS_PER_SUBMENU).flatMap(row);
  if (rest.length > ROWS_PER_SUBMENU) submenu.push({ label: 'Show all in Perch', action: OPEN });
  return [...shown, { label: `${rest.length} more`, submenu }];
}

/** The queue has the latest results last, so here it is the earlier ones that are folded away. */
function unreadRows(sessions: Session[], row: (session: Session) => MenuItem[]): MenuItem[] {
  const pinned = sessions.filter((session) => session.pinned);
  const others = sessions.filter((session) => !session.pinned);
  const earlier = others.slice(0, -ROWS_PER_GROUP);
  return [
    ...foldedRows(pinned, row),
    ...(earlier.length > 0
      ? [{ label: `${earlier.length} earlier`, submenu: foldedRows(earlier, row) }]
      : []),
    ...others.slice(-ROWS_PER_GROUP).flatMap(row),
    { label: 'Mark all as seen', action: { kind: 'markSeen', ids: sessions.map(({ id }) => id) } },
  ];
}

function resumeOffers(resumable: Session[]): MenuItem[] {
  const losses = resumableBatches(resumable);
  const titledName = titledNames(resumable);
  const offer = (session: Session): MenuItem => ({
    label: titledName(session, shortId(session)) + (session.cutOff ? ' — cut off mid-turn' : ''),
    submenu: [
      { label: 'Resume…', action: { kind: 'resume', ids: [session.id] } },
      { label: 'Copy command', action: { kind: 'copyCommand', id: session.id } },
      { label: 'Dismiss…', action: { kind: 'dismiss', ids: [session.id] } },
    ],
  });
  const together = (sessions: Session[]): MenuItem[] => {
    const ids = sessions.map(({ id }) => id);
    const rows = foldedRows(sessions, offer);
    if (sessions.length === 1 || sessions.length === resumable.length) return ['separator', ...rows];
    return ['separator', ...rows, { label: `Resume these ${ids.length}…`, action: { kind: 'resume', ids } }];
  };
  const ids = resumable.map(({ id }) => id);
  const batches = losses.slice(0, ROWS_PER_GROUP).flatMap(together);
  return [
    {
      label: `${plural(ids.length, 'session')} to resume`,
      submenu: [
        { label: 'Resume all…', action: { kind: 'resume', ids } },
        { label: 'Dismiss all…', action: { kind: 'dismiss', ids } },
        ...batches,
        ...(losses.length > ROWS_PER_GROUP ? [{ label: 'Show all in Perch', action: OPEN }] : []),
      ],
    },
    'separator',
  ];
}

/** The sessions under their headings, each lead followed by its teammates. */
function sessionRows(sessions: Session[], names: ReadonlyMap<string, string>, now: number): MenuItem[] {
  const titledName = titledNames(withoutTeammates(sessions));
  const sessionsIn = inGroups(sessions);
  const teammates = teammatesByLead(sessions);
  const row = (name: string, session: Session): MenuItem => ({
    label: `${name} — ${describeWait(session, now)}`,
    action: { kind: 'jump', id: session.id },
  });
  const team = (session: Session): MenuItem[] => {
    return [
      row(titledName(session, shortId(session)) + bracketedModes(session, names.get(session.agent)), session),
      ...(teammates.get(session.id) ?? []).map((teammate) => row(`↳ ${teammateName(teammate)}`, teammate)),
    ];
  };
  return LIVE_GROUPS.flatMap((group): MenuItem[] => {
    const members = sessionsIn(group);
    if (members.length === 0) return [];
    const rows = group === 'unread' ? unreadRows(members, team) : foldedRows(members, team);
    return [{ label: GROUP_TITLES[group] }, ...rows, 'separator'];
  });
}

/** A native menu closes at a click, so a switch would hide its own effect. Each agent gets a submenu instead. */
function agentFilter(sessions: Session[], names: ReadonlyMap<string, string>, now: number): MenuItem[] {
  const submenu = [...names].flatMap(([id, label]): MenuItem[] => {
    const rows = sessionRows(
      sessions.filter(({ agent }) => agent === id),
      new Map(),
      now,
    );
    return rows.length ? [{ label, submenu: rows.slice(0, -1) }] : [];
  });
  return submenu.length > 1 ? [{ label: 'By agent', submenu }, 'separator'] : [];
}

/** Everything the tray shows. `now` is in Unix seconds. */
export function trayView(
  { sessions, resumable }: SessionLists,
  paused: boolean,
  now: number,
  agents: readonly { id: string; name: string }[] = [],
  limits: MenuItem[] = [],
): TrayView {
  const names = agentNames(sessions, agents);
  const size = countAttention(sessions.filter(({ scripted }) => !scripted));
  const scripted = inGroup(sessions, 'scripted').length;
  const counts = [
    { state: 'blocked', count: size.blocked, words: size.blocked === 1 ? 'needs you' : 'need you' },
    { state: 'finished', count: size.unread, words: 'finished' },
    { state: 'working', count: size.working, words: 'working' },
    { state: 'none', count: size.sleeping, words: 'continuing later' },
    { state: 'none', count: size.idle, words: 'idle' },
    { state: 'none', count: scripted, words: 'scripted' },
  ] as const;
  const present = counts.filter(({ count }) => count > 0);
  const summary = present.map(({ count, words }) => `${count} ${words}`).join(', ') || 'No sessions';
  const [first] = present;

  return {
    icon:
      first && first.state !== 'none'
        ? { state: first.state, count: first.count }
        : { state: 'none', count: 0 },
    tooltip: `Perch: ${summary}${paused ? ' (notifications paused)' : ''}`,
    menu: [
      ...sessionRows(sessions, names, now),
      ...agentFilter(sessions, names, now),
      ...(scripted
        ? [{ label: plural(scripted, 'scripted session'), action: OPEN }, 'separator' as const]
        : []),
      ...(sessions.length ? [] : [{ label: 'No sessions' }, 'separator' as const]),
      ...(resumable.length ? resumeOffers(resumable) : []),
      ...limits,
      { label: 'Open Perch', action: OPEN },
      { label: 'Pause notifications', checked: paused, action: { kind: 'pause', paused: !paused } },
      { label: 'Settings', action: { kind: 'open', destination: { view: 'settings' } } },
      { label: 'Recordings and replays', action: { kind: 'replay' } },
      { label: 'Show log', action: { kind: 'showLog' } },
      'separator',
      { label: 'Quit', action: { kind: 'quit' } },
    ],
  };
}
