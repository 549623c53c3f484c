import type { TimelineEntry } from '../../common/session.ts';
import { oneLine } from '../../common/text.ts';
import { describeEffect } from './decisions.ts';
import type { MonitorEvent } from './events.ts';
import type { SessionRecord } from './record.ts';
import { openApprovals } from './state.ts';
import { LATE_MS } from './activity.ts';

const OUTCOMES = {
  finished: 'Turn finished',
  interrupted: 'Interrupted',
  refused: 'A hook refused the prompt',
};

/** What a change adds to the timeline. It compares states, so an event that two sources report counts once. */
export function newTimelineEntries(
  before: SessionRecord | undefined,
  after: SessionRecord,
  event: MonitorEvent,
): TimelineEntry[] {
  if (event.kind === 'erase' || event.kind === 'rewrite') return [];
  const entries: TimelineEntry[] = [];
  const add = (kind: TimelineEntry['kind'], text: string, at = event.at) =>
    entries.push({ at: at / 1000, kind, text });
  const { activity, lastState, prompt } = after;
  const old = before?.activity;

  if (!after.ended && before?.ended) add('session', 'Resumed');
  if (!after.ended && !before)
    add('session', after.startedAt ? 'Session started' : 'Session found', after.startedAt ?? event.at);
  if (prompt && prompt !== before?.prompt) {
    const newTurn =
      activity.prompts.at(-1)?.id !== old?.prompts.at(-1)?.id ||
      (event.kind === 'signals' && !activity.prompts.length);
    // A queued prompt was noted when it was typed, during the turn before its own.
    const wasQueued = (before?.prompt?.at ?? 0) > (old?.prompts.at(-1)?.at ?? Infinity) + LATE_MS;
    if ((newTurn && !(wasQueued && event.kind === 'transcript')) || prompt.text !== before?.prompt?.text)
      add('prompt', oneLine(prompt.text), prompt.at);
  }
  for (const call of activity.calls) {
    if (!old?.calls.some(({ id }) => id === call.id))
      add(
        call.delegates || call.agent ? 'agent' : 'tool',
        call.agent ? `Subagent: ${call.label}` : call.label,
        call.at,
      );
  }
  if (!after.ended && old?.agents.some(({ id }) => !activity.agents.some((agent) => agent.id === id)))
    add('agent', 'Subagent finished');
  if (activity.end && (activity.end.since !== old?.end?.since || activity.end.outcome !== old.end.outcome)) {
    const { outcome, text, since } = activity.end;
    if (outcome === 'error') add('error', oneLine(text ?? 'API error'), since);
    else add('turn', OUTCOMES[outcome], since);
  }
  const wereOpen = before ? openApprovals(before) : [];
  const open = openApprovals(after);
  for (const { id, callId, dialog } of open) {
    if (!wereOpen.some((known) => known.id === id || (callId !== null && known.callId === callId)))
      add('ask', dialog.label);
  }
  // Where there are hooks, one is about to say what the dialog asks.
  if (lastState.ask && !before?.lastState.ask && open.length === 0 && !after.heardHooks)
    add('ask', lastState.label);
  const beganCompacting = lastState.state === 'compacting' && before?.lastState.state !== 'compacting';
  if (beganCompacting || (after.ended && after.ended.cause !== before?.ended?.cause))
    add('session', lastState.label);
  for (const decision of activity.decisions) {
    if (decision.effect && !old?.decisions.includes(decision))
      add('decision', oneLine(describeEffect(decision), 400));
  }
  if (event.kind === 'stopping') add('decision', 'Asked to stop, from Perch');
  return entries;
}
