import { formatTime } from './format.ts';
import { replyGist } from './gist.ts';
import { withoutTeammates } from './queue.ts';
import type { Attention, Session, Wakes } from './session.ts';
import { BLOCKED_STATES } from './states.ts';
import { oneLine, plural } from './text.ts';

type Evidence = Pick<Session, 'status' | 'agentState' | 'need' | 'wakes' | 'scripted'>;

/** What a session asks of the user. A finished turn is unread for as long as it is a need. */
export function judgeAttention({ status, agentState, need, wakes, scripted }: Evidence): Attention | null {
  if (status === 'done') return null;
  if (status === 'working') return 'working';
  // Nobody waits for a script.
  if (scripted) return 'idle';
  if (need?.kind === 'finished') return 'unread';
  if (wakes) return 'sleeping';
  return BLOCKED_STATES.some((blocked) => blocked === agentState.state) ? 'blocked' : 'idle';
}

/** The words for a sleeping session. `now` decides whether the time needs its date. */
export const wakeLabel = ({ reason, at }: Wakes, now: number): string =>
  `${reason === 'limit' ? 'Limited, continues' : 'Scheduled, next'} at ${formatTime(at, now)}`;

/** A state's label, with what else the user should know of a session at rest. */
export function describeState({
  agentState,
  backgroundShells,
  cutOff,
  lifecycle,
  lastActivity,
}: Session): string {
  if (lifecycle === 'resumable' && lastActivity)
    return `${cutOff ? 'Cut off mid-turn' : 'Was'}: ${lastActivity}`;
  const notes = [
    cutOff && lifecycle === 'active' && 'Cut off mid-turn',
    agentState.label,
    backgroundShells.length > 0 && `${plural(backgroundShells.length, 'shell')} running`,
  ];
  return notes.filter(Boolean).join(' · ');
}

/** Whether its last words are what there is to say of it: it has finished a turn, and rests. */
export const restsOnReply = ({
  agentState,
  lastReply,
  need,
  seen,
  snoozedUntil,
  wakes,
  suspended,
}: Session): boolean =>
  agentState.state === 'idle' &&
  Boolean(lastReply) &&
  !suspended &&
  (need?.kind === 'finished' ||
    (!wakes && (seen || Boolean(snoozedUntil) || agentState.context?.kind === 'reply')));

/** The one line that stands for a session in a list: what it asks, does or said last. */
export function previewText(session: Session, limit: number): string {
  const { lastReply, backgroundShells, snoozedUntil } = session;
  const isReply = lastReply && restsOnReply(session);
  const notes = [
    snoozedUntil && `Until ${formatTime(snoozedUntil)}`,
    isReply && backgroundShells.length > 0 && `${plural(backgroundShells.length, 'shell')} running`,
    isReply ? replyGist(lastReply, limit) : oneLine(describeState(session), limit),
  ];
  return notes.filter(Boolean).join(' · ');
}

/** A team counts once, as its lead. */
export function countAttention(sessions: Session[]): Record<Attention, number> {
  const counts = { blocked: 0, unread: 0, working: 0, sleeping: 0, idle: 0 };
  for (const { attention } of withoutTeammates(sessions)) if (attention) counts[attention] += 1;
  return counts;
}
