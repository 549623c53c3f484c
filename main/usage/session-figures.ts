import { type Figures, NO_FIGURES, type SubAgent } from '../../common/figures.ts';
import type { SessionTurns } from '../../common/usage-requests.ts';
import { addResponse, type BilledResponse, type Responses } from '../claude/responses.ts';
import type { ThreadTally } from '../claude/thread-tally.ts';
import { costOf, type Prices } from '../core/cost.ts';
import type { SessionTally } from './session-tally.ts';
import { addTokens, noTokens, sumOfPriced } from './totals.ts';
import { stemOf } from './transcript-files.ts';

/** A session is a small summary, so its lists keep only their latest items. */
const MAX_LISTED = 100;

const seconds = (ms: number | null | undefined) => (ms ? Math.floor(ms / 1000) : null);
const threadsOf = (tally: SessionTally) => [...tally.files.values()].map(({ thread }) => thread);
const mainOf = (tally: SessionTally) => tally.files.get(tally.file)?.thread;

/** Each response once. Those that a fork copied are the cost of the session it came from. */
function ownResponses(tally: SessionTally, main: ThreadTally): BilledResponse[] {
  const all: Responses = new Map(main.responses);
  for (const thread of threadsOf(tally)) {
    if (thread === main) continue;
    for (const sightings of thread.responses.values())
      for (const response of sightings) addResponse(all, { ...response, madeBy: null });
  }
  return [...all.values()].flat().filter(({ madeBy }) => !madeBy || madeBy === main.sessionId);
}

function costOfAll(responses: readonly BilledResponse[], prices: Prices): NonNullable<Figures['cost']> {
  const byKindUsd = { input: 0, output: 0, cacheWrite: 0, cacheRead: 0 };
  const unpriced = new Set<string>();
  const totals = responses.map(({ model, usage }) => {
    const cost = costOf(prices, model, usage);
    if (!cost) {
      unpriced.add(model);
      return null;
    }
    byKindUsd.input += cost.input;
    byKindUsd.output += cost.output;
    byKindUsd.cacheWrite += cost.cacheWrite;
    byKindUsd.cacheRead += cost.cacheRead;
    return cost.total;
  });
  return { totalUsd: sumOfPriced(totals), byKindUsd, unpricedModels: [...unpriced] };
}

function subAgentsOf(tally: SessionTally, main: ThreadTally, prices: Prices, endedMs: number): SubAgent[] {
  const files = [...tally.files].map(([file, read]) => ({
    ...read,
    id: file === tally.file ? null : stemOf(file).replace(/^agent-/, ''),
  }));
  const endings = new Map(files.flatMap(({ thread }) => [...thread.endings]));
  const delegations = files.flatMap(({ id: parentId, thread }) =>
    [...thread.delegations].map(([callId, delegation]) => ({ ...delegation, callId, parentId })),
  );
  const agents = files.flatMap(({ id, thread, meta }) => {
    if (id === null) return [];
    const started = delegations.find(({ callId, agentId }) => callId === meta?.toolUseId || agentId === id);
    const reportedMs = Math.max(endedMs, endings.get(id) ?? -1, endings.get(started?.callId ?? id) ?? -1);
    const finished = meta?.finished || thread.resting || reportedMs >= thread.lastMs;
    // A side question starts with a copy of its parent's last response, under another request id.
    const own = [...thread.responses.values()]
      .flat()
      .filter(
        ({ messageId, requestId }) =>
          (main.responses.get(messageId)?.[0]?.requestId ?? requestId) === requestId,
      );
    const agent: SubAgent = {
      id,
      parentId: started?.parentId ?? null,
      type: meta?.agentType ?? started?.type ?? null,
      description: meta?.description ?? started?.description ?? null,
      status: finished ? 'finished' : 'running',
      activity: finished ? null : ([...thread.openCalls.values()].at(-1)?.activity ?? 'Thinking'),
      model: thread.model,
      costUsd: own.length > 0 ? costOfAll(own, prices).totalUsd : null,
    };
    return { agent, order: started ? delegations.indexOf(started) : delegations.length };
  });
  return agents
    .sort((a, b) => a.order - b.order)
    .map(({ agent }) => agent)
    .filter(({ status }, index) => status === 'running' || index >= agents.length - MAX_LISTED);
}

/** `endedMs` is when the session last lost its process, which ends the turn and subagents begun before. */
export function figuresOf(tally: SessionTally, prices: Prices, nowMs: number, endedMs: number): Figures {
  const main = mainOf(tally);
  if (!main) return NO_FIGURES;
  const responses = ownResponses(tally, main);
  const tokens = noTokens();
  for (const { usage } of responses) addTokens(tokens, usage);
  const cacheExpiresAt = main.cache && seconds(main.cache.usedMs + main.cache.lifetimeMs);
  const tools = new Map(threadsOf(tally).flatMap((thread) => [...thread.tools]));
  return {
    title: main.customTitle ?? main.aiTitle ?? main.turns[0]?.prompt ?? null,
    lastUserMessage: main.lastPrompt,
    gitBranch: main.gitBranch,
    model: main.model,
    turnCount: main.turns.length,
    currentTurnStartedAt: main.resting || main.lastMs <= endedMs ? null : seconds(main.turns.at(-1)?.atMs),
    lastTurnTaskSeconds: main.lastTurnMs === null ? null : Math.round(main.lastTurnMs / 1000),
    tokens,
    contextWindowTokens: main.contextTokens,
    cost: responses.length > 0 ? costOfAll(responses, prices) : null,
    cacheStatus: cacheExpiresAt === null ? null : nowMs < cacheExpiresAt * 1000 ? 'warm' : 'cold',
    lastCacheHitAt: seconds(main.cache?.hitMs),
    cacheExpiresAt,
    subAgents: subAgentsOf(tally, main, prices, endedMs),
    progressItems: [...main.todos, ...main.tasks.values()].slice(-MAX_LISTED),
    toolsUsed: [...tools.values()].slice(-MAX_LISTED),
  };
}

export function turnsOf(tally: SessionTally, prices: Prices): SessionTurns {
  const main = mainOf(tally);
  if (!main) return { turns: [], files: [] };
  const responses = ownResponses(tally, main).sort((a, b) => a.timeMs - b.timeMs);
  let next = 0;
  const turns = main.turns.map(({ atMs, prompt, contextTokens }, index) => {
    const [first, endMs] = [next, main.turns[index + 1]?.atMs ?? Infinity];
    while ((responses[next]?.timeMs ?? Infinity) < endMs) next += 1;
    const costUsd = costOfAll(responses.slice(first, next), prices).totalUsd;
    return { at: Math.floor(atMs / 1000), prompt, contextTokens, costUsd };
  });
  const edits = new Map<string, number>();
  for (const thread of threadsOf(tally))
    for (const [file, count] of thread.edits) edits.set(file, (edits.get(file) ?? 0) + count);
  const files = [...edits].map(([path, count]) => ({ path, edits: count }));
  return { turns, files: files.sort((a, b) => b.edits - a.edits) };
}
