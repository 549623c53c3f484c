import { fileName } from '../../../common/file-name.ts';
import { maskAndClip } from '../../../common/ask.ts';
import { type Json, listOf, objectOf, textOf } from '../../../common/json.ts';
import type { Observation } from '../../../common/observation.ts';
import type { Dialog, Signal } from '../../../common/signal.ts';
import type { HookDelivery } from '../agent.ts';
import { findRoot } from './database.ts';
import { permissionDialog, planDialog, questionDialog } from './dialogs.ts';
import { errorText, isAbort } from './messages.ts';
import { presence, shared } from './presence.ts';
import { sessionId } from './transcripts.ts';

/** The plan agent ends its work with an ordinary question. */
const PLAN_QUESTION = /^Plan at .* is complete\. Would you like to switch/;

function requestDialog(details: Json, cut: boolean): Dialog {
  const [command, file] = [textOf(details.command), textOf(details.filepath)];
  const text = listOf(details.patterns).join('\n');
  const action = {
    tool: textOf(details.permission) ?? 'a tool',
    command,
    file,
    diff: textOf(details.diff),
    text,
    cut,
  };
  return permissionDialog(action, command ?? (file ? fileName(file) : text));
}

/** `agent` is the subagent that the event is about, if any. */
function signalsFromEvent(event: Json, agent: string | null, at: number): Signal[] {
  const [key, details] = [textOf(event.requestID) ?? '', objectOf(event.details)];
  switch (event.type) {
    case 'permission':
      return [{ kind: 'ask', at, agent, key, dialog: requestDialog(details, event.cut === true) }];
    case 'question': {
      const first = textOf(objectOf(listOf(details.questions)[0]).question) ?? '';
      const dialog = PLAN_QUESTION.test(first) ? planDialog(first) : questionDialog(details.questions);
      return [{ kind: 'ask', at, agent, key, dialog }];
    }
    case 'answered':
      return [{ kind: 'ask-ended', at, key }];
    // A turn that fails before the model is asked, as with an unknown model, leaves no trace in the database.
    case 'failed': {
      const outcome = isAbort(details) ? 'interrupted' : 'error';
      const text = isAbort(details) ? null : maskAndClip(errorText(details), 1000);
      return agent ? [] : [{ kind: 'turn-ended', at, outcome, text, promptId: null, agents: null }];
    }
    default:
      return [];
  }
}

/** Decodes an event of `plugin.ts`. One about a session in no watched folder shows nothing. */
export function decodeEvent(payload: unknown, { at, sender, homes }: HookDelivery): Observation[] {
  const event = objectOf(payload);
  const id = textOf(event.sessionID);
  if (!id || !textOf(event.type)) throw new Error('It has no type or no sessionID.');
  if (!sender) return [];
  const released = (cause: 'quit' | 'unknown'): Observation[] => [
    { kind: 'released', sessionId: sessionId(id), at, holder: shared(sender), cause, facts: {} },
  ];
  if (event.type === 'deleted') return released('quit');

  for (const home of homes()) {
    const root = findRoot(home, id);
    if (!root) continue;
    const agent = root.id === id ? null : id;
    // OpenCode disposes of its plugins for `/exit`, a closed terminal and a shutdown alike.
    if (event.type === 'disposed') return agent ? [] : released('unknown');
    const holder = {
      process: sender,
      startedAt: Number(event.loadedAt) || 0,
      scripted: event.scripted === true,
    };
    const signals = signalsFromEvent(event, agent, at);
    return [
      presence(home, root, holder, at),
      { kind: 'signals', sessionId: sessionId(root.id), at, sender: shared(sender), signals, facts: {} },
    ];
  }
  return [];
}
