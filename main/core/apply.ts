import { uniqBy } from 'es-toolkit';
import type { TimelineEntry } from '../../common/session.ts';
import { isWorking, leadingStatus, readState } from './state.ts';
import {
  applyProcessState,
  applyRelease,
  bindHolder,
  bindSender,
  dismiss,
  endPreviousSession,
  withdraw,
} from './processes.ts';
import type { Facts } from '../../common/observation.ts';
import type { MonitorEvent, SessionEvent } from './events.ts';
import { erase, isErased, tombstone, withoutErasedText } from './erase.ts';
import { end, judgeTogether, offerAgain, offerUnusedFork, type Records } from './lifecycle.ts';
import { expireSessions, makeRoom } from './expiry.ts';
import { isScheduledPrompt } from './outlook.ts';
import { newRecord, type SessionRecord } from './record.ts';
import type { Signal } from '../../common/signal.ts';
import { shareWithTeam } from './teams.ts';
import { rewriteTexts } from './texts.ts';
import { newTimelineEntries } from './timeline.ts';
import { type Activity, emptyActivity, LATE_MS } from './activity.ts';
import { applySignal } from './apply-signal.ts';
import { applyDecision, closeApprovalsBefore } from './approvals.ts';

export interface Change {
  record: SessionRecord;
  timeline: TimelineEntry[];
}

const IN_A_TURN = new Set<Signal['kind']>(['prompt', 'call', 'call-ended', 'ask', 'turn-ended']);

/** Most events only repeat what is known. Those give the same record back, and so cost no write. */
function mergeFacts(record: SessionRecord, facts: Facts, isListed = false): SessionRecord {
  const title = !isErased(record) && (facts.title?.custom || !record.titleIsCustom) ? facts.title : null;
  const knowsHowItRuns = isListed || record.processes.every(({ entry }) => entry === 'never');
  const merged = {
    // A hook's folder follows the agent's `cd`; the listed one is where the session started.
    cwd: (isListed ? (facts.cwd ?? record.cwd) : (record.cwd ?? facts.cwd)) ?? null,
    home: (knowsHowItRuns ? (facts.home ?? record.home) : (record.home ?? facts.home)) ?? null,
    transcriptPath: facts.transcriptPath ?? record.transcriptPath,
    scripted: (knowsHowItRuns ? facts.scripted : undefined) ?? record.scripted,
    confirmed: record.confirmed || isListed,
    prompted: record.prompted || facts.prompted === true,
    title: title?.text ?? record.title,
    titleIsCustom: title?.custom ?? record.titleIsCustom,
    gitBranch: facts.gitBranch ?? record.gitBranch,
    model: facts.model ?? record.model,
    contextWindowSize: facts.contextWindowSize ?? record.contextWindowSize,
    startedAt: record.startedAt ?? facts.startedAt ?? null,
    permissionMode: facts.permissionMode?.name ?? record.permissionMode,
    bypassesPermissions: facts.permissionMode?.bypasses ?? record.bypassesPermissions,
    leadId: facts.leadId ?? record.leadId,
    hidden: facts.hidden ?? record.hidden,
    continuedAs: facts.hidden === undefined ? record.continuedAs : (facts.continuedAs ?? null),
  };
  for (const name in merged)
    if (Reflect.get(record, name) !== Reflect.get(merged, name)) return { ...record, ...merged };
  return record;
}

function heard(record: SessionRecord, { facts, viaHook }: { facts: Facts; viaHook: boolean }): SessionRecord {
  const merged = mergeFacts(record, facts);
  return viaHook && !merged.heardHooks ? { ...merged, heardHooks: true } : merged;
}

function active(record: SessionRecord, at: number): SessionRecord {
  // It is shown in whole seconds, so a burst of events need not store each one's time.
  return Math.floor(at / 1000) > Math.floor(record.lastActivityAt / 1000) && !record.ended
    ? { ...record, lastActivityAt: at, stuck: false }
    : record;
}

function applySignals(record: SessionRecord, signals: Signal[], at: number): SessionRecord {
  let { prompt, prompted, activity, cutOffAt } = record;
  for (const told of signals) {
    const signal = withoutErasedText(record, told);
    prompted ||= IN_A_TURN.has(signal.kind);
    if (
      signal.kind === 'prompt' &&
      signal.text &&
      signal.at >= (prompt?.at ?? 0) &&
      !isScheduledPrompt(activity.outlook, signal.text)
    )
      prompt = { text: signal.text, at: signal.at };
    if (signal.kind === 'prompt' && signal.at > (cutOffAt ?? 0)) cutOffAt = null;
    if (!record.ended) activity = applySignal(activity, signal);
  }
  const next = active(record, at);
  const same = prompt === record.prompt && prompted === record.prompted && activity === record.activity;
  return same ? next : { ...next, prompt, prompted, activity, cutOffAt };
}

/**
 * What the transcript holds from before a process opened the session says nothing of its state now. The process may
 * write its first lines just before it tells of the opening.
 */
function openedAt(record: SessionRecord, toldAt: number): SessionRecord {
  const { activity } = record;
  const at = toldAt - LATE_MS;
  if (record.processes.length > 1 || record.ended || at <= activity.ignoreBeforeMs) return record;
  const latest = Math.max(
    activity.workAt,
    activity.end?.at ?? 0,
    ...activity.approvals.map((approval) => approval.at),
  );
  return { ...record, activity: latest < at ? emptyActivity(at) : { ...activity, ignoreBeforeMs: at } };
}

function evolve(records: Records, record: SessionRecord, event: SessionEvent): SessionRecord {
  switch (event.kind) {
    case 'signals': {
      const bound = bindSender(records, heard(record, event), event);
      // A process that has let go of the session says nothing of the one that has it now.
      if (!bound.ended && bound.formerProcesses.some(({ pid }) => pid === event.sender?.pid)) return bound;
      const next = event.opens ? openedAt(bound, event.at) : bound;
      return applySignals(
        next.restored && (event.opens || event.signals.length > 0) ? { ...next, restored: null } : next,
        event.signals,
        event.at,
      );
    }
    case 'released':
      return applyRelease(records, heard(record, event), event);
    case 'present': {
      const bound = bindHolder(records, record, event);
      if (bound === record) return record;
      return active(openedAt(mergeFacts(bound, event.facts, true), event.facts.startedAt ?? 0), event.at);
    }
    case 'withdrawn':
      return withdraw(records, record, event.pid, event);
    case 'unwatched':
      return {
        ...record,
        processes: record.processes.map((process) => ({ ...process, entry: 'never', reportedStatus: null })),
      };
    case 'dropped':
      return record.ended ? record : end(records, record, 'dropped', event);
    case 'processState':
      return applyProcessState(records, record, event.pid, event.processState, event);
    case 'transcript': {
      // An earlier process's permission mode need not be this one's.
      const isOld = event.at < record.activity.ignoreBeforeMs;
      const facts = isOld ? { ...event.facts, permissionMode: undefined } : event.facts;
      return applySignals(
        { ...mergeFacts(record, facts), confirmed: true, cursor: event.cursor ?? null },
        event.signals,
        event.at,
      );
    }
    case 'launch':
      return record.processes.some(({ pid, viewer }) => pid === event.pid || viewer?.pid === event.pid)
        ? { ...record, launch: event.launch }
        : record;
    case 'terminal':
      return { ...record, terminal: event.terminal };
    case 'announced':
      return { ...record, announced: { needId: event.needId, at: event.at } };
    case 'decision':
      return { ...record, activity: applyDecision(record.activity, event.decision) };
    case 'stopping':
      return { ...record, stoppingAt: event.at };
    case 'dismiss':
      return dismiss(records, record, event);
    case 'undismiss':
      return offerAgain(records, record);
    case 'erase':
      return erase(record, event.at);
    case 'rewrite':
      return rewriteTexts(record, event.rewrite);
  }
}

/** The activity without what the reported status shows to be over. */
function reconciled(record: SessionRecord): Activity {
  const reportedStatus = leadingStatus(record);
  if (!reportedStatus || reportedStatus.status === 'waiting') return record.activity;
  const activity = closeApprovalsBefore(record.activity, reportedStatus.since);
  // Only hooks report every subagent's end. The client stays busy for as long as one works.
  const agentsAreOver = reportedStatus.status === 'idle' && !record.heardHooks && activity.agents.length > 0;
  return agentsAreOver
    ? { ...activity, agents: activity.agents.filter(({ at }) => at > reportedStatus.since) }
    : activity;
}

/** Derives the state anew. An ask keeps its identity while further sources add detail to it. */
export function deriveState(record: SessionRecord, at: number): SessionRecord {
  const activity = reconciled(record);
  const reading = readState(activity === record.activity ? record : { ...record, activity });
  const { state, label } = reading.agentState;
  const { ask } = reading;
  const old = record.lastState;
  const agree = <Value>(a: Value | null, b: Value | null) => a === null || b === null || a === b;
  const sameAsk =
    ask &&
    old.ask &&
    agree(ask.key, old.ask.key) &&
    agree(ask.callId, old.ask.callId) &&
    agree(ask.waitingSince, old.ask.waitingSince);
  const goesOn = isWorking(state) ? isWorking(old.state) : state === old.state && reading.since === null;

  let { need } = reading;
  if (need && old.need && sameAsk) need = { ...need, id: old.need.id };
  if (record.stuck && isWorking(state)) need = { kind: 'stuck', id: `stuck:${record.lastActivityAt}` };
  const since = goesOn || sameAsk ? Math.min(old.since, reading.since ?? at) : (reading.since ?? at);
  return {
    ...record,
    revision: record.revision + 1,
    activity,
    lastState: { state, label, since, need, ask },
  };
}

/** Whether the event is enough to make a session of which nothing was known. */
export const mayOpenSession = (event: MonitorEvent) =>
  event.kind === 'present' || event.kind === 'signals' || event.kind === 'released';

function changedBy(records: Records, event: SessionEvent): SessionRecord[] {
  const before = records.get(event.sessionId);
  if (!before && event.kind === 'erase') return [tombstone(event.sessionId, event.at)];
  const record = before ?? (mayOpenSession(event) && newRecord(event.sessionId, event.at, event.agent));
  if (!record) return [];
  const after = evolve(records, record, event);
  if (after === record) return [];
  const displaced = endPreviousSession(records, before, after, event);
  const arrives = !after.ended && (!before || before.ended) && displaced.length === 0;
  const evicted = arrives ? makeRoom(records, event) : [];
  if (!evicted) return [];
  const judged = judgeTogether(records, after, event.now);
  return [...evicted, ...displaced, ...(before?.ended ? judged : offerUnusedFork(records, judged, event))];
}

/** The one door for changes: it alone creates, merges and ends sessions, and returns those that changed. */
export function apply(records: Records, event: MonitorEvent): Change[] {
  const own = event.kind === 'tick' ? expireSessions(records, event) : changedBy(records, event);
  const derived = own.map((changed) => deriveState(changed, event.at));
  const shared = derived.flatMap((record) => shareWithTeam(records, record));
  const latest = [...derived, ...shared.map((record) => deriveState(record, event.at))];
  return uniqBy(latest.toReversed(), ({ id }) => id)
    .toReversed()
    .map((record) => ({
      record,
      timeline: newTimelineEntries(records.get(record.id), record, event),
    }));
}
