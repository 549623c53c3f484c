import { isDeepStrictEqual } from 'node:util';
import { type Annotations, NO_ANNOTATIONS } from '../../common/annotations.ts';
import { maskCredentials } from '../../common/credentials.ts';
import type { Pushes } from '../../common/requests/all.ts';
import type { Session, SessionLists } from '../../common/session.ts';
import { NO_SUMMARY, type SessionSummary } from '../../common/summary.ts';
import { apply, mayOpenSession } from '../core/apply.ts';
import { isErased } from '../core/erase.ts';
import type { MonitorEvent } from '../core/events.ts';
import type { Records } from '../core/lifecycle.ts';
import type { SessionRecord } from '../core/record.ts';
import { rewriteTexts } from '../core/texts.ts';
import { type Checkout, toLists, toSession } from '../core/view.ts';
import type { Clock } from '../system/clock.ts';
import { findRepository } from '../system/repository.ts';
import type { TimelineRow } from './store/journal.ts';
import { RECENTLY_CLOSED } from './store/restore.ts';
import type { SessionStore } from './store/session-store.ts';

const CLOSED_LISTED_MS = 24 * 3_600_000;

const isTombstone = (record: SessionRecord) => record.lifecycle === 'closed' && isErased(record);

function findCheckout(cwd: string | null): Checkout {
  const found = cwd === null ? null : findRepository(cwd);
  return { repository: found && { name: found.name, path: found.path }, worktree: found?.worktree ?? null };
}

/** Most fields keep their identity, and only the others need a deep look. */
function differ<Fields extends object>(before: Fields, after: Fields): boolean {
  for (const key in after)
    if (before[key] !== after[key] && !isDeepStrictEqual(before[key], after[key])) return true;
  return false;
}

type Untimed<Event> = Event extends unknown ? Omit<Event, 'at' | 'now'> & { at?: number } : never;
type Subscriber = (change: Pushes['sessions.changed']) => void;
type Listener = (before: SessionRecord | undefined, after: SessionRecord) => void;

/** The sessions in memory. The changes of one turn of the event loop are stored, then published, together. */
export interface SessionTable {
  records: Records;
  /** An event with no time of its own happens now. */
  dispatch(event: Untimed<MonitorEvent>): void;
  /** Called for each record as it changes, before it is stored. */
  onChange(listener: Listener): void;
  /** Calls back once changes are stored. `removed` have left all three lists. */
  subscribe(subscriber: Subscriber): void;
  /** Resolves once everything dispatched so far is stored. */
  stored(): Promise<void>;
  /** Stores now, with the keys of the spooled events that the changes came from. */
  commit(drained?: string[]): void;
  setSummary(id: string, summary: SessionSummary): void;
  /** It is published with the next changes, so a subscriber may call this. */
  annotate(id: string, change: Partial<Annotations>): void;
  /** Replaces all of another machine's sessions. Their ids must not collide with local ones. */
  setRemote(host: string, sessions: Session[]): void;
  list(): SessionLists;
  get(id: string): Session | null;
  /** A session's record, even one that is no longer listed. */
  find(id: string): SessionRecord | undefined;
}

export function createSessionTable(
  initial: SessionRecord[],
  store: Pick<SessionStore, 'commit' | 'find'>,
  clock: Clock,
): SessionTable {
  const subscribers: Subscriber[] = [];
  const publish: Subscriber = (change) => subscribers.forEach((subscriber) => subscriber(change));
  const listed = initial.filter((record) => !isTombstone(record));
  const records = new Map(listed.map((record) => [record.id, record]));
  const closed = new Set(listed.filter(({ lifecycle }) => lifecycle === 'closed').map(({ id }) => id));
  const summaries = new Map<string, SessionSummary>();
  const checkouts = new Map<string, { cwd: string | null; checkout: Checkout }>();
  const isShown = (record: SessionRecord) => records.has(record.id) && !record.hidden;
  const annotations = new Map<string, Annotations>();
  const annotated = new Set<string>();
  const published = new Map<string, Session>();
  const remote = new Map<string, Session>();
  const listeners: Listener[] = [];
  const changed = new Map<string, SessionRecord>();
  let timeline: TimelineRow[] = [];
  let waiting: Promise<void> | null = null;

  function view(record: SessionRecord): Session {
    const { id, cwd } = record;
    if (checkouts.get(id)?.cwd !== cwd) checkouts.set(id, { cwd, checkout: findCheckout(cwd) });
    return Object.assign(
      toSession(record, summaries.get(id), checkouts.get(id)?.checkout),
      annotations.get(id),
    );
  }

  /** Many changes to a record, such as a transcript's echo of a hook, do not show. */
  function isNews(session: Session): boolean {
    const before = published.get(session.id);
    published.set(session.id, session);
    return !before || differ(before, session);
  }

  function forgetClosed(batch: SessionRecord[]): string[] {
    const removed = batch.filter(isTombstone).map(({ id }) => id);
    for (const id of removed) {
      closed.delete(id);
      records.delete(id);
    }
    for (const id of closed) {
      const recent = clock.now() - (records.get(id)?.ended?.noticedAt ?? 0) < CLOSED_LISTED_MS;
      if (recent && closed.size <= RECENTLY_CLOSED) break;
      closed.delete(id);
      records.delete(id);
      removed.push(id);
    }
    return removed;
  }

  function commit(drained?: string[]) {
    const batch = [...changed.values()];
    if (batch.length > 0 || drained) store.commit({ sessions: batch, timeline, drained });
    changed.clear();
    timeline = [];
    const removed = forgetClosed(batch);
    for (const id of removed) {
      summaries.delete(id);
      checkouts.delete(id);
      annotations.delete(id);
    }
    removed.push(...batch.flatMap(({ id, hidden }) => (hidden ? id : [])));
    for (const id of removed) published.delete(id);
    const touched = new Set([...batch, ...[...annotated].flatMap((id) => records.get(id) ?? [])]);
    annotated.clear();
    const updated = [...touched].filter(isShown).map(view).filter(isNews);
    if (updated.length + removed.length > 0) publish({ updated, removed });
  }

  function stored(): Promise<void> {
    return (waiting ??= new Promise((resolve) => {
      setImmediate(() => {
        waiting = null;
        commit();
        resolve();
      });
    }));
  }

  /** A session that is long closed keeps its history, so that an old file or a late event cannot renew it. */
  function changesFrom(event: MonitorEvent) {
    const recalled =
      (mayOpenSession(event) ||
        event.kind === 'erase' ||
        event.kind === 'rewrite' ||
        event.kind === 'undismiss') &&
      !records.has(event.sessionId) &&
      store.find(event.sessionId);
    if (recalled) records.set(recalled.id, recalled);
    const changes = apply(records, rewriteTexts(event, maskCredentials));
    if (recalled && changes.length === 0) records.delete(recalled.id);
    return changes;
  }

  return {
    records,
    stored,
    commit,
    onChange: (listener) => listeners.push(listener),
    subscribe: (subscriber) => void subscribers.push(subscriber),
    dispatch(event) {
      const now = clock.now();
      const changes = changesFrom({ at: now, now, ...event }).map(({ record, timeline: entries }) => {
        const before = records.get(record.id);
        records.set(record.id, record);
        changed.set(record.id, record);
        if (entries.length > 0) timeline.push([record.id, record.revision, entries]);
        if (record.lifecycle === 'closed') closed.add(record.id);
        else closed.delete(record.id);
        return { before, record };
      });
      for (const { before, record } of changes) for (const listener of listeners) listener(before, record);
      if (changes.length > 0 || event.kind === 'tick') void stored();
    },
    setSummary(id, summary) {
      const record = records.get(id);
      if (!record || !differ(summaries.get(id) ?? NO_SUMMARY, summary)) return;
      summaries.set(id, summary);
      // A record that has changed is published, with its summary, only once it is stored.
      if (changed.has(id) || !isShown(record)) return;
      const session = view(record);
      if (isNews(session)) publish({ updated: [session], removed: [] });
    },
    annotate(id, change) {
      const before = annotations.get(id) ?? NO_ANNOTATIONS;
      if (!records.has(id) || !differ<Partial<Annotations>>(before, change)) return;
      annotations.set(id, { ...before, ...change });
      annotated.add(id);
      void stored();
    },
    setRemote(host, sessions) {
      const ids = new Set(sessions.map(({ id }) => id));
      const removed = [...remote.values()]
        .filter((session) => session.host?.name === host && !ids.has(session.id))
        .map(({ id }) => id);
      const updated = sessions.filter((session) => remote.get(session.id) !== session);
      for (const id of removed) remote.delete(id);
      for (const session of updated) remote.set(session.id, session);
      if (updated.length + removed.length > 0) publish({ updated, removed });
    },
    find: (id) => records.get(id) ?? store.find(id),
    list: () => toLists([...[...records.values()].filter(isShown).map(view), ...remote.values()]),
    get(id) {
      const record = records.get(id);
      return record && isShown(record) ? view(record) : (remote.get(id) ?? null);
    },
  };
}
