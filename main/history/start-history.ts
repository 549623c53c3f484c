import { throttle } from 'es-toolkit';
import * as z from 'zod';
import { messageOf } from '../../common/errors.ts';
import type { Transcript } from '../../common/items.ts';
import { DAY_MS, isDate, localDate } from '../../common/local-date.ts';
import {
  GROUPINGS,
  type HistoryPushes,
  type HistoryRequests,
  type IndexProgress,
  MEASURES,
} from '../../common/requests/history.ts';
import type { Pushes } from '../../common/requests/all.ts';
import type { LimitRequests } from '../../common/requests/limits.ts';
import type { SessionSummary } from '../../common/summary.ts';
import type { Clock } from '../system/clock.ts';
import type { Environment } from '../system/environment.ts';
import { handle, type Handlers, NoInput } from '../system/handlers.ts';
import type { EditsCursor } from './edits.ts';
import { historyClient } from './history-client.ts';
import type { Home, ListedSession } from './history.ts';
import { followSummaries } from './live-summaries.ts';

/** Listed sessions are taken in as they change. This is for all other transcripts, and for those that go. */
const REFRESH_MS = { soon: 2000, usual: 300_000 };
const PUSH_EVERY_MS = { progress: 250, conversation: 250, changed: 1500 };

const Day = z.string().refine(isDate, 'Give a date as YYYY-MM-DD').optional();
const Query = z.object({ by: z.enum(GROUPINGS), since: Day, until: Day, agent: z.string().optional() });
const Id = z.object({ id: z.string() });
const Thread = Id.extend({ subagentId: z.string().optional() });
const Search = z.object({
  text: z.string(),
  limit: z.int().min(1).max(10_000),
  agent: z.string().optional(),
});

interface Options {
  environment: Environment;
  clock: Clock;
  signal: AbortSignal;
  homes(): Home[];
  /** How long after its last activity a session is kept. */
  keepMs(): number;
  sessions: {
    /** Throws for a session of another machine. */
    findListed(id: string): ListedSession | null;
    /** Calls back for each listed session now, and whenever a transcript of one changes, or with null may have. */
    onTranscripts(listener: (id: string, changed: Transcript | null) => void): void;
    setSummary(id: string, summary: SessionSummary): void;
    erase(id: string): Promise<void>;
    maskWords(id: string, checksums: number[]): Promise<void>;
  };
  traffic: {
    countSession(id: string): Promise<{ replays: number; recordings: number }>;
    eraseSession(id: string): Promise<unknown>;
  };
  onChange(): void;
  push<Name extends keyof HistoryPushes>(name: Name, data: Pushes[Name]): void;
  warn(key: string, message: string | null): void;
}

/** Keeps the history up to date, so that it has every transcript before its agent deletes it, and answers from it. */
export function startHistory({
  environment,
  clock,
  signal,
  homes,
  keepMs,
  sessions,
  traffic,
  onChange,
  push,
  warn,
}: Options) {
  let progress: IndexProgress | null = null;
  let running: Promise<unknown> = Promise.resolve();
  let queued: Promise<void> | null = null;
  let due = { atMs: Infinity, cancel() {} };

  const pushProgress = throttle(() => push('history.progress', progress), PUSH_EVERY_MS.progress, { signal });
  const changed = throttle(
    () => {
      push('history.changed', null);
      onChange();
    },
    PUSH_EVERY_MS.changed,
    { signal },
  );
  const onProblem = (reason: string) =>
    signal.aborted || warn('history', `The usage history is not up to date: ${reason}`);

  const history = historyClient(environment, signal, (event) => {
    if (event.kind === 'damage') {
      warn('history-damaged', event.message);
      return refreshWithin(0);
    }
    progress = event.progress;
    pushProgress();
    changed();
  });

  async function passOnDroppedWords(): Promise<void> {
    for (const { no, sessionId, checksums } of await history.call('droppedWords', undefined)) {
      await sessions.maskWords(sessionId, checksums);
      await history.call('forgetDroppedWords', no);
    }
  }

  async function eraseWhatIsDue(): Promise<void> {
    if (keepMs() < Infinity) await history.call('expire', clock.now() - keepMs());
    await history.call('purge', undefined);
  }

  async function run(): Promise<void> {
    queued = null;
    due.cancel();
    due.atMs = Infinity;
    try {
      await history.call('refresh', { homes: homes(), stage: 'usage' });
      await history.call('refresh', { homes: homes(), stage: 'text' });
      await passOnDroppedWords().finally(eraseWhatIsDue);
      warn('history', null);
    } finally {
      progress = null;
      pushProgress();
      changed();
      refreshWithin(REFRESH_MS.usual);
    }
  }

  /** A run under way may have missed the latest lines, so those who ask during it share the next. */
  function refresh(): Promise<void> {
    queued ??= running.then(run);
    running = queued.catch((error: unknown) => onProblem(messageOf(error)));
    return queued;
  }

  function refreshWithin(delayMs: number): void {
    if (signal.aborted || due.atMs <= clock.now() + delayMs) return;
    due.cancel();
    due = { atMs: clock.now() + delayMs, cancel: clock.after(delayMs, () => void refresh()) };
  }

  const updateSummary = followSummaries({
    history,
    clock,
    signal,
    find: sessions.findListed,
    onProblem,
    onSummary: sessions.setSummary,
    onBatch({ pricesProblem, purgeIsDue }) {
      warn('prices', pricesProblem);
      if (purgeIsDue && !progress) refreshWithin(REFRESH_MS.soon);
      changed();
    },
  });
  const conversationsChanged = new Set<string>();
  const pushConversations = throttle(
    () => {
      for (const id of conversationsChanged) push('conversation.changed', { id });
      conversationsChanged.clear();
    },
    PUSH_EVERY_MS.conversation,
    { signal },
  );
  sessions.onTranscripts((id, transcript) => {
    updateSummary(id, transcript);
    conversationsChanged.add(id);
    pushConversations();
  });
  signal.addEventListener('abort', () => due.cancel());
  refreshWithin(REFRESH_MS.soon);

  const wanted = <Input extends { id: string }>(input: Input) => ({
    ...input,
    listed: sessions.findListed(input.id),
  });

  /** Tries every store, even if one fails. */
  async function deleteEverywhere(id: string): Promise<undefined> {
    const outcomes = await Promise.allSettled([
      history.call('delete', wanted({ id })),
      sessions.erase(id),
      traffic.eraseSession(id),
    ]);
    updateSummary(id, null);
    push('history.changed', null);
    const failures = outcomes.flatMap((outcome) =>
      outcome.status === 'rejected' ? messageOf(outcome.reason) : [],
    );
    if (failures.length > 0) throw new Error(`Not all of the session could be erased. ${failures.join(' ')}`);
  }

  const handlers: Handlers<HistoryRequests & Pick<LimitRequests, 'limits.shares'>> = {
    'limits.shares': handle(z.object({ agent: z.string(), home: z.string(), since: z.number() }), (query) =>
      history.call('shares', query),
    ),
    'usage.report': handle(Query, (query) => history.call('report', query)),
    'usage.csv': handle(Query.extend({ shownBy: z.enum(MEASURES).optional() }), async (query) => ({
      name: `usage-by-${query.by}-${localDate(new Date(clock.now()))}.csv`,
      text: await history.call('csv', query),
    })),
    'usage.turns': handle(Id, (input) => history.call('turns', wanted(input))),
    'history.refresh': handle(NoInput, () => refresh().then(() => undefined)),
    'history.agents': handle(NoInput, () => history.call('agents', undefined)),
    'history.progress': handle(NoInput, () => progress),
    'history.search': handle(Search, (search) => history.call('search', search)),
    'history.export': handle(Thread.extend({ from: z.int().min(0).optional() }), (input) =>
      history.call('export', wanted(input)),
    ),
    'history.copies': handle(Id, ({ id }) => traffic.countSession(id)),
    'history.delete': handle(Id, ({ id }) => deleteEverywhere(id)),
    'history.expiring': handle(z.object({ days: z.number().positive() }), async ({ days }) => {
      // The count must include the sessions that have not been read yet, since they would be erased too.
      await refresh();
      return { sessions: await history.call('expiring', clock.now() - days * DAY_MS) };
    }),
    'conversation.page': handle(
      Thread.extend({
        search: z.string().max(500).optional(),
        start: z.int().min(0),
        count: z.int().min(0).max(500),
      }),
      (input) => history.call('page', wanted(input)),
    ),
    'conversation.subagents': handle(Id, (input) => history.call('subagents', wanted(input))),
    'conversation.matches': handle(Id.extend({ text: z.string() }), (input) =>
      history.call('matches', wanted(input)),
    ),
  };

  return {
    handlers,
    /** For when the folders to read or the period to keep have changed. */
    refreshSoon: () => refreshWithin(REFRESH_MS.soon),
    readEdits: (wanted: { id: string; from: EditsCursor }[]) => history.call('edits', wanted),
    costUsdOn: async (date: string) =>
      (await history.call('report', { by: 'day', since: date, until: date })).totals.totalCost,
    /** Where a past session can be resumed; null without a transcript. */
    async findPast(id: string) {
      const past = await history.call('session', id);
      return past?.hasTranscript && past.projectPath
        ? { agent: past.agent, home: past.home, cwd: past.projectPath, title: past.title }
        : null;
    },
  };
}
