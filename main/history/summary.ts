import { groupBy, uniqBy } from 'es-toolkit';
import type { Cost, Prices } from '../../common/cost.ts';
import type { SessionTurns } from '../../common/requests/history.ts';
import type { SessionSummary, SubAgent } from '../../common/summary.ts';
import { oneLine } from '../../common/text.ts';
import type { HistoryDatabase } from './database.ts';
import { idRange } from './entries.ts';
import type { RunningSums } from './running-sums.ts';
import { findSession, toSeconds } from './sessions.ts';
import { type Spending, spendingBy, tokenCounts, totalCost, usageTotals } from './spending.ts';
import { emptyThread, MAX_LISTED, type ThreadState } from './threads.ts';

/** A subagent's thread, with what the call that started it says. */
interface ThreadRow {
  id: string;
  parentId: string | null;
  type: string | null;
  description: string | null;
  endedMs: number;
  state: string;
}

const THREADS = `
  SELECT threads.subagentId AS id, call.subagentId AS parentId, coalesce(type, call.detail ->> 'subagentType') AS type,
    coalesce(description, call.detail ->> 'subject') AS description,
    max(endedMs, iif(background, 0, coalesce(call.resultMs, 0))) AS endedMs, state
  FROM threads LEFT JOIN entries AS call ON call.session = threads.session AND call.callId = threads.callId
  WHERE threads.session = ? AND state IS NOT NULL GROUP BY threads.no ORDER BY call.id NULLS LAST, threads.no`;

export const sessionThreads = (database: HistoryDatabase, session: number): ThreadRow[] =>
  database.all(THREADS, session);

function summaryCost(spendings: readonly Spending[]): SessionSummary['cost'] {
  if (spendings.length === 0) return null;
  const usd = (kind: keyof Cost) => totalCost(spendings, kind) ?? 0;
  const { totalCost: totalUsd, unpricedModels } = usageTotals(spendings);
  const byKindUsd = {
    input: usd('input'),
    output: usd('output'),
    cacheWrite: usd('cacheWrite'),
    cacheRead: usd('cacheRead'),
  };
  return { totalUsd, byKindUsd, unpricedModels };
}

/** A question comes at the end of a reply, so a long one loses its middle. The whole fits the link to another machine. */
function lastReply(database: HistoryDatabase, session: number): string | null {
  const reply = database.get<{ text: string }>(
    `SELECT iif(length(text) > 3000, substr(text, 1, 2000) || char(10, 10, 8230, 10, 10) || substr(text, -900), text) AS text
     FROM entries WHERE id BETWEEN ? AND ? AND kind = 'reply' AND coalesce(subagentId, '') = '' AND NOT rewound
     ORDER BY id DESC LIMIT 1`,
    ...idRange(session),
  );
  return reply?.text ?? null;
}

/**
 * What the history holds of a session, in brief. `lostMs` is when the session last lost its process, which ended
 * the turn and the subagents that it had begun.
 */
export function sessionSummary(
  database: HistoryDatabase,
  sums: RunningSums,
  id: string,
  lostMs: number,
  nowMs: number,
): SessionSummary {
  const stored = findSession(database, id);
  const session = stored?.lastMs ? stored : undefined;
  const no = session?.no ?? -1;
  const spendings = sums(no);
  const threads = sessionThreads(database, no).map((row) => ({
    ...row,
    state: JSON.parse(row.state) as ThreadState,
  }));
  const read = threads.find((thread) => thread.id === '')?.state;
  const main = read ?? emptyThread();

  const bySubagent = groupBy(spendings, ({ subagentId }) => ` ${subagentId}`);
  const subAgents = threads.flatMap(({ endedMs, state, id, parentId, type, description }): SubAgent | [] => {
    if (id === '' || state.lastMs === 0) return [];
    const finished = state.resting || Math.max(endedMs, lostMs) >= state.lastMs;
    const own = bySubagent[` ${id}`];
    const activity = finished ? null : (state.openCalls.at(-1)?.label ?? 'Thinking');
    return {
      id,
      parentId,
      type,
      description,
      status: finished ? 'finished' : 'running',
      activity,
      model: state.model,
      costUsd: own ? totalCost(own) : null,
    };
  });
  const turns = database.get<{ count: number; text: string | null }>(
    `SELECT count, substr(text, 1, 2000) AS text FROM (
       SELECT count(*) AS count, max(id) AS last FROM entries WHERE session = ? AND kind = 'prompt' AND NOT rewound
     ) LEFT JOIN entries ON id = last`,
    no,
  );
  const cacheExpiresAt = main.cache && toSeconds(main.cache.usedMs + main.cache.lifetimeMs);
  return {
    title: session?.title ?? null,
    gitBranch: session?.gitBranch ?? null,
    tokens: session ? tokenCounts(spendings) : null,
    cost: summaryCost(spendings),
    lastUserMessage: turns?.text ? oneLine(turns.text, 500) : null,
    lastReply: lastReply(database, no),
    model: main.model,
    turnCount: read && turns ? turns.count : null,
    currentTurnStartedAt: main.resting || main.lastMs <= lostMs ? null : toSeconds(main.turnStartedMs),
    lastTurnTaskSeconds: main.lastTurnMs === null ? null : Math.round(main.lastTurnMs / 1000),
    contextWindowTokens: main.contextTokens,
    cacheStatus: cacheExpiresAt === null ? null : nowMs < cacheExpiresAt * 1000 ? 'warm' : 'cold',
    lastCacheHitAt: toSeconds(main.cache?.hitMs),
    cacheExpiresAt,
    subAgents: subAgents.filter(
      ({ status }, index) => status === 'running' || index >= subAgents.length - MAX_LISTED,
    ),
    progressItems: [...main.todos, ...main.tasks].slice(-MAX_LISTED),
    toolsUsed: uniqBy(
      threads.flatMap(({ state }) => state.tools),
      ({ kind, name }) => `${kind} ${name}`,
    ).slice(-MAX_LISTED),
  };
}

/** What each of the user's prompts led to, rewound ones too since they were paid for, and the files edited. */
export function sessionTurns(database: HistoryDatabase, prices: Prices, id: string): SessionTurns {
  const session = findSession(database, id)?.no ?? -1;
  const prompts = database.all<{ atMs: number; text: string }>(
    "SELECT coalesce(atMs, 0) AS atMs, substr(text, 1, 400) AS text FROM entries WHERE session = ? AND kind = 'prompt' ORDER BY id",
    session,
  );
  const responses = spendingBy<{ atMs: number; no: number; context: number | null }>(
    database,
    prices,
    { atMs: 'atMs', no: 'no', context: 'iif(subagentId IS NULL, contextTokens, NULL)' },
    'session = ?',
    session,
  );
  const byTurn = groupBy(responses, ({ atMs }) => prompts.findLastIndex((prompt) => prompt.atMs <= atMs));
  const turns = prompts.map(({ atMs, text }, index) => ({
    at: Math.floor(atMs / 1000),
    prompt: oneLine(text, 100),
    contextTokens: byTurn[index]?.findLast(({ context }) => context !== null)?.context ?? null,
    costUsd: totalCost(byTurn[index] ?? []),
  }));
  const files = database.all<{ path: string; edits: number }>(
    `SELECT detail ->> 'subject' AS path, count(*) AS edits FROM entries
     WHERE id BETWEEN ? AND ? AND outcome = 'ok' AND detail ->> 'does' = 'edit' AND path != '' GROUP BY path ORDER BY edits DESC`,
    ...idRange(session),
  );
  return { turns, files };
}
