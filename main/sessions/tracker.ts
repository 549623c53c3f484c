import type { Item, Transcript } from '../../common/items.ts';
import type { Observation, Presence } from '../../common/observation.ts';
import { keepMs, type Settings } from '../../common/settings.ts';
import type { Agent, AgentHome } from '../agents/agent.ts';
import type { Clock } from '../system/clock.ts';
import type { Environment } from '../system/environment.ts';
import { bootedAt, createProcessProbe } from '../system/processes.ts';
import { createHookIntake } from './hook-intake.ts';
import { followProcesses } from './liveness.ts';
import type { SessionTable } from './table.ts';
import { tailTranscripts } from './tails.ts';
import { createWatchers } from './watchers.ts';

export interface TrackerOptions {
  environment: Environment;
  clock: Clock;
  agents: readonly Agent[];
  homes(): AgentHome[];
  settings(): Settings;
  table: SessionTable;
  watching: boolean;
  onTranscriptChange(id: string, transcript: Transcript): void;
  /** Gets what is new in live transcripts, for what they say of more than their session. */
  onItems?(where: AgentHome, items: Item[]): void;
}

/** Joins the sources of events: the agents' watchers and hooks, their transcripts, and the system's processes. */
export function createTracker(options: TrackerOptions) {
  const { environment, clock, agents, homes, settings, table, watching } = options;
  const processes = createProcessProbe(environment);
  const tails = tailTranscripts({ ...options, onChange: options.onTranscriptChange });
  const watchers = createWatchers({ environment, clock, processes, watching, table, homes, report });
  const liveness = followProcesses({
    table,
    processes,
    clock,
    beforeExit({ id }, pid, at) {
      tails.read(id);
      const record = table.records.get(id);
      if (record) watchers.explainExit(record, pid, at);
    },
  });
  const offerLifeMs = () => keepMs(settings(), 'resumeOfferDays');

  /** Brings what is known of a session's processes up to date, as of that time. */
  function verify(id: string, at: number) {
    const record = table.records.get(id);
    if (!record) return;
    liveness.checkNow(record, at);
    const living = table.records.get(id) ?? record;
    for (const { pid, foreign } of living.processes) if (!foreign) watchers.explainExit(living, pid, at);
  }

  function applyPresence({ sessionId, at, holder, facts }: Presence & Observation, dispatch: () => void) {
    if ((!holder.alive || holder.foreign) && clock.now() - at > offerLifeMs()) return;
    const isNew = !table.records.get(sessionId)?.processes.some(({ pid }) => pid === holder.pid);
    // An earlier holder that died unseen must end before this one begins. A daemon only joins the others.
    if (isNew && !holder.shared) verify(sessionId, Math.min(facts.startedAt ?? at, at) - 1);
    dispatch();
    if (isNew || !table.records.get(sessionId)?.transcriptPath) tails.read(sessionId);
    if (!holder.alive) verify(sessionId, clock.now());
  }

  function report(agent: Agent, observation: Observation, viaHook = false) {
    const dispatch = () => table.dispatch({ agent: agent.id, viaHook, ...observation });
    if (!viaHook) tails.catchUp(observation.sessionId);
    if (observation.kind === 'present') return applyPresence(observation, dispatch);
    // Whether a session is offered for resuming depends on what its transcript says.
    if (observation.kind === 'released' && ['terminated', 'unknown'].includes(observation.cause))
      tails.read(observation.sessionId);
    dispatch();
  }

  let isOpen = watching;
  table.onChange((before, after) => {
    const opened = before?.ended !== null || before.transcriptPath !== after.transcriptPath;
    if (isOpen && opened && after.transcriptPath && !after.ended)
      setImmediate(() => isOpen && tails.read(after.id));
  });

  const tick = (awakeSince: number) =>
    table.dispatch({
      kind: 'tick',
      at: clock.now(),
      awakeSince,
      bootedAt: bootedAt(),
      offerLifeMs: offerLifeMs(),
    });

  return {
    processes,
    liveness,
    ...createHookIntake({ agents, homes, table, processes, verify, report }),
    /** Loads the watchers, which are asked how a process left while the spool is applied. */
    prepare: watchers.renew,
    takeUpHomes: watchers.takeUpHomes,
    /** Reads every source again, and identifies every process. */
    async reconcile(awakeSince: number) {
      await watchers.renew();
      if (watching) watchers.check();
      await watchers.scan();
      for (const record of table.records.values()) {
        for (const { pid } of record.processes) watchers.explainExit(record, pid, clock.now());
        tails.read(record.id);
      }
      await liveness.checkAll();
      tick(awakeSince);
    },
    everySecond() {
      watchers.check();
      tails.check();
      liveness.checkAllIfDue();
    },
    /** Lets time pass for silent sessions and old offers. Some shared folders deliver no change events. */
    everyTenSeconds(awakeSince: number) {
      void watchers.scan();
      void watchers.takeUpHomes();
      tick(awakeSince);
    },
    close() {
      isOpen = false;
      watchers.close();
      tails.close();
    },
  };
}
