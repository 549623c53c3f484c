import path from 'node:path';
import { maskAndClip } from '../../../../common/ask.ts';
import { checksum } from '../../../../common/checksum.ts';
import { type Json, objectOf, textOf } from '../../../../common/json.ts';
import type { Facts, Observation } from '../../../../common/observation.ts';
import type { Signal } from '../../../../common/signal.ts';
import { oneLine } from '../../../../common/text.ts';
import { isSameFolder } from '../../../system/folders.ts';
import type { HookDelivery } from '../../agent.ts';
import { homeAround, readOpening, sessionIdFor, threadIdIn } from '../rollout/files.ts';
import { QUESTION_TOOL, toolCall } from '../tool-calls.ts';

/** The rollout tells all else as it happens, so only these have a hook. */
export const EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PreToolUse',
  'PermissionRequest',
  'PostToolUse',
  'PreCompact',
  'SessionEnd',
];

function signalsIn(payload: Json, agent: string | null, at: number): Signal[] {
  const { hook_event_name: event } = payload;
  const tool = textOf(payload.tool_name) ?? 'a tool';
  const input = objectOf(payload.tool_input);
  // A request has no id, and adds a description to its call's input.
  const key = () => `${agent}:${tool}:${checksum(textOf(input.command) ?? '')}`;
  if (event === 'PermissionRequest' || (event === 'PreToolUse' && tool === QUESTION_TOOL))
    return [
      { kind: 'ask', at, agent, key: key(), dialog: toolCall('', tool, input, textOf(payload.cwd)).dialog },
    ];
  if (event === 'PostToolUse') return [{ kind: 'ask-ended', at, key: key() }];
  if (agent) return [];
  if (event === 'PreCompact') return [{ kind: 'compacting', at }];
  if (event !== 'UserPromptSubmit') return [];
  const text = maskAndClip(textOf(payload.prompt) ?? '', 500);
  return [{ kind: 'prompt', at, promptId: textOf(payload.turn_id), text }];
}

/** The rollout's path is spelled as the history lists it, whatever link Codex reached its folder by. */
function placeFacts(payload: Json, threadId: string, delivery: HookDelivery): Facts {
  const file = path.normalize(textOf(payload.transcript_path) ?? '');
  if (threadIdIn(file) !== threadId) return {};
  const named = homeAround(file);
  const home = delivery.homes().find((each) => isSameFolder(each, named));
  return home && named !== file ? { home, transcriptPath: home + file.slice(named.length) } : {};
}

export function decodeHook(body: unknown, delivery: HookDelivery): Observation[] {
  const payload = objectOf(body);
  const [threadId, event] = [textOf(payload.session_id), textOf(payload.hook_event_name)];
  if (!threadId || !event || !/^[\w-]{1,100}$/.test(threadId))
    throw new Error('A hook of Codex has a session_id and a hook_event_name.');
  // A thread with no rollout, such as a side question, is no session.
  if (!EVENTS.includes(event) || payload.transcript_path === null) return [];
  const { at } = delivery;
  const place = placeFacts(payload, threadId, delivery);
  // A subagent's hooks name its session, but a side chat's name only the side chat.
  const rootId = place.transcriptPath && readOpening(place.transcriptPath)?.rootId;
  const agent = textOf(payload.agent_id) ?? (rootId ? threadId : null);
  const sessionId = sessionIdFor(rootId || threadId);
  const sender = delivery.sender && { ...delivery.sender, shared: true };
  const model = agent ? null : textOf(payload.model);
  const facts = {
    cwd: textOf(payload.cwd) ?? undefined,
    model: model ? oneLine(model) : undefined,
    ...(!rootId && place),
  };
  // This comes a minute after a terminal has gone, and also when a resume reloads the thread. So it counts only
  // where Perch cannot see the process for itself.
  if (event === 'SessionEnd')
    return sender?.foreign === false || agent
      ? []
      : [{ kind: 'released', sessionId, at, holder: sender, cause: 'unknown', facts }];
  return [{ kind: 'signals', sessionId, at, sender, signals: signalsIn(payload, agent, at), facts }];
}
