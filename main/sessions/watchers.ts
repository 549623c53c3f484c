import { existsSync } from 'node:fs';
import type { Observation } from '../../common/observation.ts';
import type { Agent, AgentHome, Host, KnownSession, Watcher } from '../agents/agent.ts';
import type { SessionRecord } from '../core/record.ts';
import type { SessionTable } from './table.ts';

interface Options extends Omit<Host, 'report' | 'sessions'> {
  table: SessionTable;
  homes(): AgentHome[];
  report(agent: Agent, observation: Observation): void;
}

function knownSession(record: SessionRecord): KnownSession {
  const { id, cwd, home, transcriptPath, heardHooks, lastState, processes, activity } = record;
  return {
    id,
    cwd,
    home,
    transcriptPath,
    heardHooks,
    state: lastState.state,
    stateSince: lastState.since,
    holders: processes.map(({ pid, boundAt, entry, memo }) => ({
      pid,
      boundAt,
      isListed: entry === 'present',
      memo,
    })),
    openCalls: activity.calls,
    openAsks: activity.approvals,
  };
}

const keyFor = (agentId: string, home: string | null) => `${agentId} ${home}`;

/** Keeps one watcher for each agent's home that exists, so an agent that is not installed costs nothing. */
export function createWatchers({ table, homes, report, ...lent }: Options) {
  /** Null while the agent's code loads. */
  const watchers = new Map<string, Watcher | null>();
  const all = () => [...watchers.values()].filter((watcher) => watcher !== null);
  let absentHomes: string[] = [];
  let isClosed = false;

  async function open({ agent, home }: AgentHome): Promise<Watcher[]> {
    const key = keyFor(agent.id, home);
    if (isClosed || watchers.has(key) || absentHomes.includes(home)) return [];
    watchers.set(key, null);
    const watcher = await agent.watch(home, {
      ...lent,
      report(observation) {
        if (!watchers.has(key)) return;
        report(
          agent,
          'facts' in observation ? { ...observation, facts: { ...observation.facts, home } } : observation,
        );
      },
      sessions: () =>
        [...table.records.values()]
          .filter((record) => !record.ended && record.agent === agent.id && (record.home ?? home) === home)
          .map(knownSession),
    });
    if (!watchers.has(key)) {
      watcher.close();
      return [];
    }
    watchers.set(key, watcher);
    return [watcher];
  }

  function closeAllBut(wanted: ReadonlySet<string>) {
    for (const [key, watcher] of watchers) {
      if (wanted.has(key)) continue;
      watchers.delete(key);
      watcher?.close();
    }
  }

  /** Follows the settings, and returns the watchers that are new. */
  async function renew(): Promise<Watcher[]> {
    const current = homes();
    const wanted = new Set(current.map(({ agent, home }) => keyFor(agent.id, home)));
    for (const { id, agent, home, processes, heardHooks, ended } of table.records.values()) {
      if (ended || !home || wanted.has(keyFor(agent, home))) continue;
      const wasListed = processes.some(({ entry }) => entry !== 'never');
      // Hooks can go on telling of a session whose home was not watched when Perch started.
      if (watchers.has(keyFor(agent, home)) || (wasListed && !heardHooks))
        table.dispatch({ kind: 'dropped', sessionId: id });
      else if (wasListed) table.dispatch({ kind: 'unwatched', sessionId: id });
    }
    closeAllBut(wanted);
    absentHomes = current.flatMap(({ home }) => (existsSync(home) ? [] : home));
    return (await Promise.all(current.map(open))).flat();
  }

  const scan = (some = all()) => Promise.all(some.map(async (watcher) => watcher.scan()));

  /** A new watcher begins to watch before it scans, so that no change falls between the two. */
  async function takeUpHomes(): Promise<void> {
    const added = await renew();
    // One may have been closed while another was loading.
    const stillOpen = all().filter((watcher) => added.includes(watcher));
    for (const watcher of stillOpen) watcher.check();
    await scan(stillOpen);
  }

  return {
    renew,
    scan,
    takeUpHomes,
    check() {
      for (const watcher of all()) watcher.check();
      if (absentHomes.some((home) => existsSync(home))) void takeUpHomes();
    },
    explainExit(record: SessionRecord, pid: number, at: number) {
      watchers.get(keyFor(record.agent, record.home))?.explainExit?.(knownSession(record), pid, at);
    },
    close() {
      isClosed = true;
      closeAllBut(new Set());
    },
  };
}
