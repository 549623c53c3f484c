import path from 'node:path';
import { maskAndClip } from '../../../../common/ask.ts';
import { type Json, objectOf, textOf } from '../../../../common/json.ts';
import type { Observation, Release } from '../../../../common/observation.ts';
import type { Signal } from '../../../../common/signal.ts';
import { isSameFolder } from '../../../system/folders.ts';
import type { HookDelivery, SessionPlace } from '../../agent.ts';
import { perchId, typedInputs } from '../chat/files.ts';
import { parseTime } from '../chat/messages.ts';
import { lastItem } from '../chat/open-calls.ts';
import { toolCall } from '../tool-calls.ts';
import { dialogKey, dialogSignals } from './dialog.ts';

const MAX_PROMPT = 500;
/** The client ends its session within this time of being told to quit. */
const QUIT_MS = 3000;

const filePath = (value: unknown) =>
  typeof value === 'string' && value && value.length <= 4096 && !value.includes('\0') ? value : null;

/** Null unless the payload names a chat in a watched home. */
function findSessionPlace(id: string, payload: Json, { homes }: HookDelivery): SessionPlace | null {
  const named = filePath(payload.transcript_path);
  const file = named && path.resolve(named);
  if (!file || path.basename(path.dirname(file)) !== 'chats') return null;
  const home = homes().find((each) => isSameFolder(path.join(each, 'tmp'), path.join(file, '../../..')));
  return home ? { id, home, cwd: filePath(payload.cwd), file } : null;
}

/** Null for an event that Perch does not know. */
function eventSignals(payload: Json, place: SessionPlace | null, at: number): Signal[] | null {
  switch (payload.hook_event_name) {
    case 'SessionStart':
      return [];
    case 'BeforeAgent': {
      const [typed] = textOf(payload.prompt)?.split('\n--- Content from referenced files ---') ?? [];
      return [{ kind: 'prompt', at, promptId: null, text: typed ? maskAndClip(typed, MAX_PROMPT) : null }];
    }
    case 'Notification':
      return payload.notification_type === 'ToolPermission'
        ? dialogSignals(objectOf(payload.details), place, at)
        : [];
    case 'AfterTool': {
      const call = toolCall('', textOf(payload.tool_name) ?? '', objectOf(payload.tool_input));
      return [{ kind: 'ask-ended', at, key: dialogKey(call) }];
    }
    case 'AfterAgent':
      // It follows a failure too, and can garble the reply, so it counts only where the chat records no ending.
      return place && lastItem(place)?.kind === 'turn-ended'
        ? []
        : [{ kind: 'turn-ended', at, outcome: 'finished', promptId: null, text: null, agents: null }];
    case 'PreCompress':
      return payload.trigger === 'manual' ? [{ kind: 'compacting', at }] : [];
    default:
      return null;
  }
}

/** A quit, a shutdown and a closed terminal all give the reason `exit`. Only a typed `/quit` leaves a trace. */
function endCause({ reason }: Json, place: SessionPlace | null, at: number): Release['cause'] {
  if (reason === 'clear') return 'replaced';
  const typed = place?.file ? typedInputs(path.dirname(place.file)) : [];
  return typed.some(({ does, atMs }) => does === 'quit' && atMs <= at && at < atMs + QUIT_MS)
    ? 'quit'
    : 'unknown';
}

export function decodeHook(json: unknown, delivery: HookDelivery): Observation[] {
  const payload = objectOf(json);
  const { session_id: ownId, hook_event_name: name, source } = payload;
  if (typeof ownId !== 'string' || !/^[\w-]{1,200}$/.test(ownId))
    throw new Error('session_id must be 1 to 200 letters, digits, dashes or underscores.');
  if (!textOf(name)) throw new Error('hook_event_name must be a text.');
  const [sessionId, { sender }] = [perchId(ownId), delivery];
  // The chat's times are the client's, so only the client's time puts the event in order with them.
  const at = Math.min(parseTime(payload.timestamp) ?? Infinity, delivery.at);
  const place = findSessionPlace(sessionId, payload, delivery);
  const starts = name === 'SessionStart' ? (source === 'resume' ? 'resumed' : 'new') : undefined;
  // `/resume` runs no hook, so any prompt may be the first sign that the client has changed sessions.
  const opens = name === 'BeforeAgent' ? 'resumed' : starts;
  const facts = {
    cwd: filePath(payload.cwd) ?? undefined,
    home: place?.home,
    // A resume first names a chat that it deletes a moment later.
    transcriptPath: (starts !== 'resumed' && place?.file) || undefined,
    startedAt: opens === 'new' ? at : undefined,
  };
  if (name === 'SessionEnd')
    return [{ kind: 'released', sessionId, at, holder: sender, cause: endCause(payload, place, at), facts }];
  const signals = eventSignals(payload, place, at);
  return signals ? [{ kind: 'signals', sessionId, at, sender, opens, signals, facts }] : [];
}
