import { existsSync } from 'node:fs';
import type { PageRange } from '../../common/conversation.ts';
import type { Transcript } from '../../common/items.ts';
import type { IndexProgress, SearchQuery, UsageQuery } from '../../common/requests/history.ts';
import type { SharesQuery } from '../../common/requests/limits.ts';
import { type Agent, builtInPrices, findAgent, type SessionPlace } from '../agents/agent.ts';
import { conversationPage, subagentThreads } from './conversation.ts';
import { countUsage, sourceBytes, type UsageReader, usageReader } from './count-usage.ts';
import type { HistoryDatabase } from './database.ts';
import { type EditsCursor, sessionEdits } from './edits.ts';
import { deleteSession, expireSessions, idleSessions } from './erase.ts';
import { mergeIndex } from './merge-index.ts';
import { readPrices } from './prices-file.ts';
import { readText } from './read-text.ts';
import { rereader } from './reread.ts';
import { droppedWords, forgetDroppedWords } from './rewritten.ts';
import { runningSums } from './running-sums.ts';
import { conversationMatches, searchHistory } from './search.ts';
import { findSession, pastSession } from './sessions.ts';
import { sessionShares } from './shares.ts';
import {
  forgetMissing,
  neverRead,
  readingProblem,
  type SkippedLines,
  skippedLines,
  type Source,
} from './sources.ts';
import { historyStore } from './store.ts';
import { sessionSummary, sessionTurns } from './summary.ts';
import { usageReport } from './usage.ts';

/** A session's summary waits for the text of this much that was never read. Past it, the usage comes first. */
const PROMPT_READ_BYTES = 8e6;

/** So much new text leaves the search index in many pieces, which slows every search by a half. */
const MERGE_AFTER_BYTES = 100e6;

export interface Home {
  agent: string;
  home: string;
}

/** A session of the live list. `lostMs` is when it last lost its process. */
export interface ListedSession extends SessionPlace {
  agent: string;
  lostMs: number;
  isAtWork: boolean;
}

/** A past session by its id alone, or a listed one, which the history may not know yet. */
export interface Wanted {
  id: string;
  listed?: ListedSession | null;
}

export interface HistoryOptions {
  perchHome: string;
  agents: readonly Agent[];
  onDamage(message: string): void;
  onProgress?(progress: IndexProgress): void;
  /** Readers on other threads, to help with this many bytes. */
  helpers?(bytes: number): UsageReader[];
}

export type History = ReturnType<typeof openHistory>;

/** All that can be asked of the history. Commands call it directly, and the monitor through a worker. */
export function openHistory({ perchHome, agents, onDamage, onProgress, helpers }: HistoryOptions) {
  const store = historyStore(perchHome, onDamage);
  const pricing = () => readPrices(perchHome, builtInPrices(agents));
  const readers = (bytes: number) => [...(helpers?.(bytes) ?? []), usageReader(agents)];
  const progress = (stage: IndexProgress['stage']) => (doneBytes: number, totalBytes: number) =>
    onProgress?.({ stage, doneBytes, totalBytes });

  /** Why the folders that could not be listed, when last tried, could not. */
  const unlisted = new Map<string, string>();

  function listHome({ agent, home }: Home): Source[] {
    unlisted.delete(home);
    try {
      const transcripts = existsSync(home) ? findAgent(agents, agent).transcripts.list(home) : [];
      return transcripts.map((transcript) => ({ agent, home, transcript }));
    } catch (error) {
      unlisted.set(home, readingProblem(error));
      return [];
    }
  }

  /** A session's transcripts as they are now. Those that are gone are noticed on the way. */
  function sessionSources(database: HistoryDatabase, { id, listed }: Wanted): Source[] {
    const stored = findSession(database, id);
    const place = listed ?? (stored?.home ? { ...stored, home: stored.home } : null);
    if (!place) return [];
    const { transcripts } = findAgent(agents, place.agent);
    let sources: Source[];
    try {
      sources = [transcripts.find(place, false) ?? [], transcripts.subagents(place)]
        .flat()
        .map((transcript) => ({ agent: place.agent, home: place.home, transcript }));
    } catch {
      // What the history holds still serves, and `refresh` reports the folder.
      return [];
    }
    forgetMissing(
      database,
      database.column('SELECT name FROM sources WHERE session = ?', stored?.no ?? -1),
      sources,
      [],
    );
    return sources;
  }

  /** Runs `work` once the session's transcripts have been read. `session` is -1 if the history has none such. */
  function whenRead<Result>(
    wanted: Wanted,
    work: (database: HistoryDatabase, session: number) => Result,
  ): Promise<Result> {
    return store.use(async (database) => {
      await readText(database, agents, sessionSources(database, wanted));
      return work(database, findSession(database, wanted.id)?.no ?? -1);
    });
  }

  return {
    /** Takes in the usage of every transcript, and with `stage` 'text' all that they say. */
    async refresh({ homes, stage }: { homes: Home[]; stage: IndexProgress['stage'] }): Promise<void> {
      const sources = homes
        .flatMap(listHome)
        .sort((a, b) => b.transcript.modifiedMs - a.transcript.modifiedMs);
      const searched = homes.flatMap(({ home }) => (unlisted.has(home) ? [] : home));
      await store.use(async (database) => {
        forgetMissing(database, database.column('SELECT name FROM sources'), sources, searched);
        const needText =
          stage === 'usage' ? await countUsage(database, sources, readers, progress('usage')) : sources;
        const isMuch = sourceBytes(neverRead(database, needText)) > MERGE_AFTER_BYTES;
        await readText(database, agents, needText, progress('text'));
        if (isMuch) await mergeIndex(database);
      });
    },

    droppedWords: () => store.use(droppedWords),
    forgetDroppedWords: (no: number) => store.use((database) => forgetDroppedWords(database, no)),
    purge: store.purge,
    check: store.check,

    /**
     * Takes in the transcripts that have changed, or without `changed` all of the session's, and summarises each
     * session. One that is `behind` has long transcripts of which only the usage is in yet: `read` does the rest.
     */
    summarise(batch: { session: ListedSession; changed: Transcript[] | null }[]) {
      return store.use(async (database) => {
        const sessions = batch.map(({ session, changed }) => {
          const { id, agent, home } = session;
          const sources =
            changed?.map((transcript) => ({ agent, home, transcript })) ??
            sessionSources(database, { id, listed: session });
          return { session, sources, behind: sourceBytes(neverRead(database, sources)) > PROMPT_READ_BYTES };
        });
        const sourcesIf = (isBehind: boolean) =>
          sessions.flatMap(({ sources, behind }) => (behind === isBehind ? sources : []));
        await countUsage(database, sourcesIf(true), readers);
        await readText(database, agents, sourcesIf(false));
        const { prices, problem } = pricing();
        const sums = runningSums(database, prices, Date.now());
        return {
          sessions: sessions.map(({ session: { id, lostMs }, behind }) => ({
            id,
            behind,
            summary: sessionSummary(database, sums, id, lostMs, Date.now()),
          })),
          pricesProblem: problem,
          purgeIsDue: database.get('SELECT 1 FROM purge_due') !== undefined,
        };
      });
    },

    read: (wanted: Wanted) => whenRead(wanted, () => {}),
    report: (query: UsageQuery) => store.use((database) => usageReport(database, pricing(), query)),
    shares: (query: SharesQuery) => store.use((database) => sessionShares(database, pricing().prices, query)),
    turns: (wanted: Wanted) =>
      whenRead(wanted, (database) => sessionTurns(database, pricing().prices, wanted.id)),
    edits: (wanted: { id: string; from: EditsCursor }[]) =>
      store.use((database) => wanted.map(({ id, from }) => sessionEdits(database, id, from))),
    search: (query: SearchQuery) =>
      store.use((database) =>
        searchHistory(database, rereader(database, agents, { scattered: true }), query),
      ),
    agents: () =>
      store.use((database) =>
        database.column<string>('SELECT DISTINCT agent FROM sessions WHERE lastMs IS NOT NULL'),
      ),
    async skippedLines(): Promise<SkippedLines> {
      const skipped = await store.use((database) => skippedLines(database));
      const folders = Array.from(unlisted, ([path, cause]) => ({ path, count: 0, cause }));
      return { ...skipped, files: [...folders, ...skipped.files] };
    },

    session: (id: string) =>
      store.use((database) => {
        const stored = findSession(database, id);
        return stored?.lastMs ? { ...pastSession(database, stored), home: stored.home } : null;
      }),

    page: (wanted: Wanted & PageRange) =>
      whenRead(wanted, (database, session) =>
        conversationPage(database, rereader(database, agents), session, wanted),
      ),
    subagents: (wanted: Wanted) => whenRead(wanted, subagentThreads),
    matches: (wanted: Wanted & { text: string }) =>
      whenRead(wanted, (database, session) => conversationMatches(database, session, wanted.text)),

    whenRead,

    async delete(wanted: Wanted): Promise<void> {
      await whenRead(wanted, (database) => deleteSession(database, wanted.id, Date.now()));
      await store.purge();
    },

    expiring: (beforeMs: number) => store.use((database) => idleSessions(database, beforeMs).length),
    expire: (beforeMs: number) => store.use((database) => expireSessions(database, beforeMs)),
    close: store.close,
  };
}
