import { groupBy } from 'es-toolkit';
import type { Session } from './session.ts';
import { shortSessionId, splitSessionId } from './session-id.ts';
import { oneLine } from './text.ts';

/** In the order in which the window, the tray and `perch status` list them. */
export const GROUPS = [
  'blocked',
  'unread',
  'pinned',
  'working',
  'sleeping',
  'snoozed',
  'idle',
  'resumable',
  'scripted',
  'closed',
] as const;
export type Group = (typeof GROUPS)[number];

/** The groups of sessions that run in a terminal now. */
export const LIVE_GROUPS = GROUPS.slice(0, GROUPS.indexOf('resumable'));

export const GROUP_TITLES: Record<Group, string> = {
  blocked: 'Needs you',
  unread: 'Unread',
  pinned: 'Pinned',
  working: 'Working',
  sleeping: 'Continues later',
  snoozed: 'Snoozed',
  idle: 'Idle',
  resumable: 'Can be resumed',
  scripted: 'Scripted',
  closed: 'Recently closed',
};

export const isWaiting = ({ attention }: Session): boolean =>
  attention === 'blocked' || attention === 'unread';

export function sessionGroup(session: Session): Group {
  if (session.lifecycle === 'resumable') return 'resumable';
  if (session.scripted) return 'scripted';
  const { attention, pinned, snoozedUntil } = session;
  if (!attention) return 'closed';
  if (snoozedUntil) return 'snoozed';
  return pinned && !isWaiting(session) ? 'pinned' : attention;
}

/** Those that can be reached come first, then the pinned, then the longest wait. */
const byWait = (a: Session, b: Session) =>
  Number(a.host?.reachable === false) - Number(b.host?.reachable === false) ||
  Number(b.pinned) - Number(a.pinned) ||
  a.stateSince - b.stateSince;
/** A working session's state changes all the time, and its row should stay where it is. */
const byStart = (a: Session, b: Session) => (a.startedAt ?? 0) - (b.startedAt ?? 0);
const latestFirst = (a: Session, b: Session) => b.stateSince - a.stateSince;

const ORDER: Record<Group, (a: Session, b: Session) => number> = {
  blocked: byWait,
  unread: byWait,
  pinned: byStart,
  working: byStart,
  sleeping: (a, b) => (a.wakes?.at ?? 0) - (b.wakes?.at ?? 0),
  snoozed: (a, b) => (a.snoozedUntil ?? 0) - (b.snoozedUntil ?? 0),
  idle: latestFirst,
  resumable: (a, b) => (b.recoveredAt ?? '').localeCompare(a.recoveredAt ?? '') || latestFirst(a, b),
  scripted: byStart,
  closed: latestFirst,
};

/** A teammate stands under its lead, unless that is not listed or the teammate needs the user by itself. */
function isUnderLead({ leadId, need, lifecycle }: Session, among: Session[]): boolean {
  if (!leadId || need || lifecycle !== 'active') return false;
  return among.some((lead) => lead.id === leadId && !lead.leadId && lead.lifecycle === 'active');
}

export const withoutTeammates = (sessions: Session[]): Session[] =>
  sessions.filter((session) => !isUnderLead(session, sessions));

/** The teammates that stand under each lead, by the lead's id. */
export function teammatesByLead(sessions: Session[]): Map<string, Session[]> {
  const teammates = sessions.filter((session) => isUnderLead(session, sessions)).toSorted(byStart);
  return new Map(Object.entries(groupBy(teammates, ({ leadId }) => leadId ?? '')));
}

/** The one order of sessions, for the window, the tray, `perch status` and jumping. A lead stands for its team. */
export function inGroup(sessions: Session[], group: Group): Session[] {
  return sessions
    .filter((session) => sessionGroup(session) === group && !isUnderLead(session, sessions))
    .toSorted(ORDER[group]);
}

/** Gives what `inGroup` would, for many groups from one pass. */
export function inGroups(sessions: Session[]): (group: Group) => Session[] {
  const groups: Partial<Record<Group, Session[]>> = groupBy(withoutTeammates(sessions), sessionGroup);
  return (group) => groups[group]?.toSorted(ORDER[group]) ?? [];
}

/** Every session but teammates under their leads, group after group. */
export const inQueueOrder = (sessions: Session[]): Session[] => GROUPS.flatMap(inGroups(sessions));

/** Sessions that were lost together are offered together, the latest loss first. */
export function resumableBatches(sessions: Session[]): Session[][] {
  return Object.values(groupBy(inGroup(sessions, 'resumable'), ({ recoveredAt }) => `at ${recoveredAt}`));
}

/** The sessions that wait for the user: the blocked ones, the longest wait first, and then the unread. */
export const waitingSessions = (sessions: Session[]): Session[] => [
  ...inGroup(sessions, 'blocked'),
  ...inGroup(sessions, 'unread'),
];

/** Another machine's ids and paths start with its name and one separator. */
export const withoutHost = ({ host }: Session, text: string): string =>
  host ? text.slice(host.name.length + 1) : text;

export const shortId = (session: Session): string =>
  shortSessionId(oneLine(withoutHost(session, session.id)));

/** Each id by which a user may know a session: Perch's, its own machine's, its agent's, and the short one. */
export function sessionIds(session: Session): string[] {
  const local = withoutHost(session, session.id);
  return [session.id, local, splitSessionId(local).ownId, shortId(session)];
}

/** "shop", or "shop · checkout-fix" in a worktree. */
export function projectName(session: Session): string {
  const { repository, worktree } = session;
  if (repository && worktree) return oneLine(`${repository.name} · ${worktree}`, 120);
  return session.projectDisplayName ?? shortId(session);
}

/** The names, by id, of the agents that have sessions. Empty while there is only one, which needs no naming. */
export function agentNames(
  sessions: Session[],
  agents: readonly { id: string; name: string }[],
): Map<string, string> {
  const ids = [...new Set(sessions.map(({ agent }) => agent))].toSorted();
  const nameFor = (id: string) => agents.find((agent) => agent.id === id)?.name ?? oneLine(id, 24);
  return new Map(ids.length > 1 ? ids.map((id) => [id, nameFor(id)]) : []);
}

export function sessionName(session: Session): string {
  return session.host ? `${projectName(session)} on ${session.host.name}` : projectName(session);
}

/** Names a session as "shop (Fix login)". Without a title, the branch or `untitled` tells it from a namesake among these. */
export function titledNames(among: Session[]): (session: Session, untitled?: string) => string {
  const byName = groupBy(among, (session) => ` ${sessionName(session)}`);
  return (session, untitled = '') => {
    const name = sessionName(session);
    const hasNamesake = byName[` ${name}`]?.some(({ id }) => id !== session.id);
    const title = oneLine(session.title ?? (hasNamesake ? (session.gitBranch ?? untitled) : ''), 40);
    return oneLine(name, 40) + (title ? ` (${title})` : '');
  };
}

/** A teammate's name is its title. */
export const teammateName = (session: Session): string => oneLine(session.title ?? shortId(session), 40);

/** How a session runs, where that is out of the ordinary: "background", "accept edits", "bypass". */
export function modeWords({ background, permissionMode, bypassesPermissions }: Session): string[] {
  const mode = oneLine(permissionMode ?? '', 24)
    .replace(/(?<=[a-z])(?=[A-Z])|_/g, ' ')
    .toLowerCase();
  return [background && 'background', bypassesPermissions ? 'bypass' : mode !== 'default' && mode].flatMap(
    (word) => word || [],
  );
}

/** What follows a session's name in a menu or a terminal, such as " [Codex, bypass]". */
export function bracketedModes(session: Session, agentName: string | undefined): string {
  const words = [agentName, ...modeWords(session), session.muted && 'muted'].filter(Boolean);
  return words.length > 0 ? ` [${words.join(', ')}]` : '';
}

/** "45s", "12m", "3h 5m", "2d". */
export function formatDuration(seconds: number): string {
  const whole = Math.max(0, Math.floor(seconds));
  const minutes = Math.floor(whole / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes === 0) return `${whole}s`;
  if (hours === 0) return `${minutes}m`;
  return hours < 24 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d`;
}
