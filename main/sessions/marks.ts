import { isEqual, minBy } from 'es-toolkit';
import { wakeLabel } from '../../common/attention.ts';
import { maskCredentials } from '../../common/credentials.ts';
import { type MarkChange, NO_MARKS } from '../../common/marks.ts';
import { isWaiting, sessionName, waitingSessions } from '../../common/queue.ts';
import type { Session, SessionLists } from '../../common/session.ts';
import { oneLine } from '../../common/text.ts';
import { toLists } from '../core/view.ts';
import type { Clock } from '../system/clock.ts';
import type { MarksStore, StoredMarks } from './marks-file.ts';
import type { SessionTable } from './table.ts';

/** After this long without a jump, the next one starts again at the head of the queue. */
const ROUND_MS = 10 * 60_000;
/** Timers stand still while the machine sleeps, so a snooze looks at the clock this often. */
const MAX_TIMER_MS = 60_000;

/** A blocked session that came back from a snapshot has no need to name its wait by. */
const waitId = ({ need, stateSince }: Session) => need?.id ?? `since:${stateSince}`;

function asSeen(session: Session): Session {
  const { scheduledAt, agentState, stateSince } = session;
  const seen = { ...session, seen: true, need: null };
  if (scheduledAt === null) return { ...seen, attention: 'idle' };
  const wakes = { reason: 'schedule', at: scheduledAt } as const;
  return {
    ...seen,
    attention: 'sleeping',
    wakes,
    agentState: { ...agentState, label: wakeLabel(wakes, stateSince) },
  };
}

function applyMarks(session: Session, stored: StoredMarks | undefined, now: number): Session {
  if (!stored) return session.host ? { ...session, ...NO_MARKS } : session;
  const { seenNeed, snooze, muted = false, pinned = false, name } = stored;
  const { need, title } = session;
  const marked = {
    ...session,
    ...NO_MARKS,
    muted,
    pinned,
    ...(name && { title: name, renamedFrom: { title } }),
  };
  if (need?.kind === 'finished' && need.id === seenNeed) return asSeen(marked);
  if (snooze?.need !== waitId(session) || !isWaiting(session)) return marked;
  if (now < snooze.until) return { ...marked, snoozedUntil: snooze.until, need: null, attention: 'idle' };
  // The end of a snooze is a new occasion to tell the user.
  return { ...marked, need: need && { ...need, id: `${need.id} ${snooze.until}`, since: snooze.until } };
}

function changeMarks(session: Session, before: StoredMarks, change: MarkChange): StoredMarks {
  const { seen, snoozedUntil, name, ...switches } = change;
  const after = { ...before, ...switches };
  if (seen === false) delete after.seenNeed;
  if (seen && session.need?.kind === 'finished') after.seenNeed = session.need.id;
  if (snoozedUntil === null) delete after.snooze;
  else if (snoozedUntil !== undefined) {
    if (!isWaiting(session))
      throw new Error(`${sessionName(session)} is not waiting for you, so there is nothing to snooze.`);
    after.snooze = { need: waitId(session), until: Math.floor(snoozedUntil) };
    delete after.seenNeed;
  }
  if (name !== undefined) after.name = oneLine(maskCredentials(name));
  return after;
}

const everyListed = ({ sessions, resumable, recentlyClosed }: SessionLists) => [
  ...sessions,
  ...resumable,
  ...recentlyClosed,
];

export type MarkedTable = ReturnType<typeof withMarks>;

/** The table as the user has marked it: seen, snoozed, muted, pinned and renamed, on this machine or another. */
export function withMarks(table: SessionTable, store: MarksStore, clock: Clock) {
  const subscribers: Parameters<SessionTable['subscribe']>[0][] = [];
  const view = (session: Session) => applyMarks(session, store.get(session.id), clock.now() / 1000);
  const list = () => toLists(everyListed(table.list()).map(view));
  let cancelTimer = () => {};

  function publish(updated: Session[], removed: string[] = []): void {
    if (updated.length + removed.length === 0) return;
    const change = { updated: updated.map(view), removed };
    for (const subscriber of subscribers) subscriber(change);
  }
  const republish = (marks: { id: string }[]) => publish(marks.flatMap(({ id }) => table.get(id) ?? []));

  function awaitSnoozes(): void {
    cancelTimer();
    const leftMs = ({ snooze }: StoredMarks) => (snooze?.until ?? 0) * 1000 - clock.now();
    const snoozed = store.all().filter((marks) => leftMs(marks) > 0);
    if (snoozed.length === 0) return;
    cancelTimer = clock.after(Math.min(MAX_TIMER_MS, ...snoozed.map(leftMs)), () => {
      republish(snoozed.filter((marks) => leftMs(marks) <= 0));
      awaitSnoozes();
    });
  }

  table.subscribe(({ updated, removed }) => publish(updated, removed));
  awaitSnoozes();
  return {
    ...table,
    list,
    subscribe: (subscriber: (typeof subscribers)[number]) => void subscribers.push(subscriber),
    get(id: string): Session | null {
      const session = table.get(id);
      return session && view(session);
    },
    /** Marks all of these sessions or, if it throws, none. */
    mark(ids: string[], change: MarkChange): void {
      const changed = ids.flatMap((id) => {
        const session = table.get(id);
        if (!session) throw new Error('That session is no longer listed.');
        const before = store.get(id) ?? { id };
        const after = changeMarks(session, before, change);
        return isEqual(before, after) ? [] : after;
      });
      if (changed.length === 0) return;
      store.put(changed);
      republish(changed);
      awaitSnoozes();
    },
    /** Where a jump without an id goes: down the queue, and then round again. */
    takeNext(): Session {
      const queue = waitingSessions(list().sessions);
      const lastJumpMs = Math.max(0, ...store.all().map(({ visit }) => visit?.atMs ?? 0));
      const isNewRound = clock.now() - lastJumpMs > ROUND_MS;
      const visitedMs = (session: Session) => {
        const visit = store.get(session.id)?.visit;
        return !isNewRound && visit?.need === waitId(session) ? visit.atMs : 0;
      };
      const next = minBy(queue, visitedMs);
      if (!next) throw new Error('No session is waiting for you.');
      const forgotten = store.all().flatMap(({ visit, ...rest }) => (isNewRound && visit ? rest : []));
      const visit = { need: waitId(next), atMs: Math.max(clock.now(), lastJumpMs + 1) };
      store.put([...forgotten, { ...store.get(next.id), id: next.id, visit }]);
      return next;
    },
    eraseMarks(id: string): void {
      store.erase(id);
      republish([{ id }]);
    },
  };
}
