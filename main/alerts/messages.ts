import type { Alert } from '../../common/alert.ts';
import { maskCredentials } from '../../common/credentials.ts';
import { replyGist } from '../../common/gist.ts';
import { sessionName } from '../../common/queue.ts';
import type { Need, Session } from '../../common/session.ts';
import type { Settings } from '../../common/settings.ts';
import type { Sound } from '../../common/sounds.ts';
import { oneLine, plural } from '../../common/text.ts';

const CONTEXT_SHARE = 0.85;
/** After this long, a finished turn or a closed session is history rather than news. */
const NEWS_SECONDS = { finished: 15 * 60, ended: 30 };

const HEADLINES: Record<Need['kind'], string> = {
  permission: 'needs permission',
  question: 'has a question',
  plan: 'has a plan to approve',
  error: 'hit an API error',
  finished: 'finished',
  ended: 'ended',
  stuck: 'may be stuck',
};

export type Needy = Session & { need: Need };

export const hasNeed = (session: Session): session is Needy => session.need !== null;

/** An alert shows on a locked screen, and the webhook sends it off the machine. */
export const alertLine = (text: string, limit?: number): string => oneLine(maskCredentials(text), limit);

function needText({ agentState: { label }, lastReply, lifecycle }: Session, kind: Need['kind']): string {
  if (kind === 'finished') return lastReply ? replyGist(maskCredentials(lastReply), 200) : label;
  if (kind === 'stuck') return `No progress for 15 minutes: ${label}`;
  return lifecycle === 'resumable' ? `${label}. It can be resumed.` : label;
}

export function needAlert(session: Needy, name: string): Alert {
  const { kind } = session.need;
  const headline = kind === 'error' && session.limit ? 'is stopped by a usage limit' : HEADLINES[kind];
  const title = alertLine(`${name} ${headline}`);
  return {
    id: `session:${session.id}`,
    kind,
    sessionId: session.id,
    title,
    body: alertLine(needText(session, kind)),
  };
}

export const asReminder = (alert: Alert): Alert => ({ ...alert, title: `Reminder: ${alert.title}` });

const MOST_PRESSING_FIRST: Need['kind'][] = [
  'permission',
  'question',
  'plan',
  'error',
  'stuck',
  'finished',
  'ended',
];

/** Needs that arise together make one sound. */
export const soundFor = (sessions: Needy[], sounds: Settings['sounds']): Sound | undefined =>
  MOST_PRESSING_FIRST.filter((kind) => sessions.some(({ need }) => need.kind === kind)).flatMap(
    (kind) => sounds[kind] ?? [],
  )[0];

export function isMuted(session: Session, settings: Settings): boolean {
  return (
    session.scripted ||
    session.muted ||
    (session.projectPath !== null && settings.mutedProjects.includes(session.projectPath))
  );
}

export function isNews(session: Needy, nowMs: number): boolean {
  const { kind } = session.need;
  if ((kind !== 'finished' && kind !== 'ended') || session.lifecycle === 'resumable') return true;
  return nowMs / 1000 - (session.need.since ?? session.stateSince) < NEWS_SECONDS[kind];
}

function nameList(sessions: Session[]): string {
  const names = [...new Set(sessions.map((session) => alertLine(sessionName(session), 32)))];
  return alertLine(
    names.length > 4 ? `${names.slice(0, 4).join(', ')} and ${names.length - 4} more` : names.join(', '),
  );
}

/** It counts as the tray does, so that only a blocked session is said to need the user. */
export function summaryAlert(sessions: Session[]): Alert {
  const size = (wanted: Session['attention']) =>
    sessions.filter(({ attention }) => attention === wanted).length;
  const parts: [number, string][] = [
    [size('blocked'), size('blocked') === 1 ? 'needs you' : 'need you'],
    [size('unread'), 'finished'],
    [size('working'), 'may be stuck'],
    [size(null), 'ended'],
  ];
  const title = parts
    .filter(([count]) => count > 0)
    .map(([count, words], index) => `${index === 0 ? plural(count, 'session') : count} ${words}`)
    .join(', ');
  return { id: 'summary', kind: 'summary', sessionId: null, title, body: nameList(sessions) };
}

export function resumeAlert(sessions: Session[]): Alert {
  return {
    id: 'resumable',
    kind: 'resumable',
    sessionId: null,
    title: `${plural(sessions.length, 'session')} can be resumed`,
    body: nameList(sessions),
  };
}

/** Zero while the window's size is unknown. */
const contextShare = ({ contextWindowTokens: used, contextWindowSize: size }: Session) =>
  used && size ? used / size : 0;

export const isNearContextLimit = (session: Session): boolean =>
  session.status !== 'done' && contextShare(session) > CONTEXT_SHARE;

export function contextAlert(session: Session, name: string): Alert {
  return {
    id: `context:${session.id}`,
    kind: 'context',
    sessionId: session.id,
    title: alertLine(`${name} is near its context limit`),
    body: `${Math.round(100 * contextShare(session))}% of the context window is in use.`,
  };
}
