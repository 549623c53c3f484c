import { stripVTControlCharacters } from 'node:util';
import type { ItemContent } from '../../../../common/items.ts';
import { isObject, type Json, listOf, objectOf, textOf } from '../../../../common/json.ts';
import type { Outcome } from '../../../../common/signal.ts';
import { SHELL, toolCall } from '../tool-calls.ts';

/** Where the conversation stands. It holds none of its text, since it is stored. */
export interface ChatState {
  /** The model of the latest response, which an empty one does not name. */
  model: string | null;
  awaitsModel: boolean;
  /** The client is about to take back a cancelled request by itself. */
  justCancelled: boolean;
  /** After a compaction, the client writes the messages that it keeps once more, under new ids. */
  phase: 'talking' | 'reopened' | 'copying';
}

/** A part of a message. Its `name` tells it from the others, and it has the message's time unless it says. */
export type Piece = ItemContent & { name: string; atMs?: number };

const CONTEXT = /^<(session|hook)_context>/;
const NUDGE = /^(\[?System: |Please continue\.$)/;
const OWN_COMMAND =
  /^I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced the following result:\n```\n(.*)\n```$/s;
/** The client records no outcome, only the notices that it shows. */
const ENDINGS: [notice: RegExp, Outcome][] = [
  [/^(Request cancelled|User cancelled the request|Agent execution stopped)/, 'interrupted'],
  [/^Agent execution blocked/, 'refused'],
  [
    /^(\[API Error|The session has reached the maximum|Sending this message \(|A potential loop was)/,
    'error',
  ],
];
const ABORT = /Operation cancelled by user/;
const TODO_STATES = ['pending', 'in_progress', 'completed'] as const;

export const parseTime = (value: unknown): number | null => Date.parse(textOf(value) ?? '') || null;

const contentParts = (content: unknown): Json[] =>
  (Array.isArray(content) ? content : [content]).map((part) => (isObject(part) ? part : { text: part }));

export const textIn = (content: unknown): string =>
  contentParts(content)
    .flatMap(({ text, thought }) => (typeof text === 'string' && !thought && !CONTEXT.test(text) ? text : []))
    .join('');

const turnEnded = (outcome: Outcome, text: string | null): Piece => ({
  kind: 'turn-ended',
  name: 'end',
  outcome,
  text,
  durationMs: null,
});

function userPieces(message: Json, state: ChatState): Piece[] {
  if (contentParts(message.content).some((part) => part.functionResponse)) {
    state.awaitsModel = !state.justCancelled;
    return [];
  }
  // `content` also has the files that the prompt mentions, or what a custom command stands for.
  const text = textIn(message.displayContent ?? message.content);
  if (!text.trim() && contentParts(message.content).every((part) => 'text' in part)) return [];
  const [, command, output = ''] = OWN_COMMAND.exec(text) ?? [];
  if (command !== undefined) {
    const callId = String(message.id);
    return [
      { kind: 'call', name: 'call', call: { ...toolCall(callId, SHELL, { command }), byUser: true } },
      { kind: 'result', name: 'result', callId, outcome: 'ok', text: stripVTControlCharacters(output) },
    ];
  }
  Object.assign(state, { awaitsModel: true, justCancelled: false });
  return [{ kind: 'prompt', name: 'prompt', from: NUDGE.test(text) ? 'client' : 'user', text }];
}

function resultPiece(call: Json, callId: string): Piece {
  const responses = contentParts(call.result).map(({ functionResponse }) => objectOf(functionResponse));
  const own = responses.find(({ id }) => id === callId) ?? responses[0];
  const { output, error } = objectOf(own?.response);
  const text = stripVTControlCharacters(textOf(output) ?? textOf(error) ?? '').replace(
    /^<untrusted_context>\n|\n<\/untrusted_context>$/g,
    '',
  );
  const result = { kind: 'result', name: `${callId}:result`, callId } as const;
  if (call.status === 'cancelled')
    return text.includes('User denied')
      ? { ...result, outcome: 'denied', text: '' }
      : { ...result, outcome: 'stopped', text };
  const answers =
    call.name === 'ask_user'
      ? textOf(call.resultDisplay)
          ?.replace(/^\*\*.*\n/, '')
          .trim()
      : null;
  return { ...result, outcome: call.status === 'success' ? 'ok' : 'failed', text: answers ?? text };
}

function todosPiece(args: Json, callId: string): Piece {
  const todos = listOf(args.todos)
    .map(objectOf)
    .filter(({ status }) => status !== 'cancelled')
    .map(({ description, status }, index) => ({
      id: String(index),
      title: textOf(description) ?? '',
      status: TODO_STATES.find((known) => known === status) ?? 'pending',
    }));
  return { kind: 'todos', name: `${callId}:todos`, todos };
}

function callPieces(recorded: Json, messageMs: number, readPlan: (args: Json) => string): Piece[] {
  const [id, tool, args] = [textOf(recorded.id), textOf(recorded.name), objectOf(recorded.args)];
  if (!id || !tool) return [];
  const call = toolCall(id, tool, args, tool === 'exit_plan_mode' ? readPlan(args) : '');
  // The message is first written without its calls, when it may be taken for the turn's end. They must outrank that.
  const opening: Piece = { kind: 'call', name: id, call, atMs: messageMs + 1 };
  if (!['success', 'error', 'cancelled'].includes(String(recorded.status))) return [opening];
  const closing = [resultPiece(recorded, id)];
  if (tool === 'write_todos' && recorded.status === 'success') closing.push(todosPiece(args, id));
  const subagent = textOf(recorded.agentId);
  if (subagent) {
    const about = { callId: id, type: call.subagentType, description: call.subject };
    closing.push({ kind: 'subagent', name: `${id}:subagent`, id: subagent, state: 'ended', ...about });
  }
  const atMs = Math.max(messageMs + 1, parseTime(recorded.timestamp) ?? 0);
  return [opening, ...closing.map((piece) => ({ ...piece, atMs }))];
}

function modelPieces(message: Json, state: ChatState, readPlan: (args: Json) => string): Piece[] {
  const { content, toolCalls } = message;
  // A message without a model is one that the client made up, unless it stands for an empty response.
  if (!message.model && !message.tokens && Array.isArray(content) && content.length > 0) return [];
  state.awaitsModel = false;
  const text = textIn(content);
  const thinking = listOf(message.thoughts)
    .map(objectOf)
    .flatMap(({ subject, description }) => [textOf(subject) ?? [], textOf(description) ?? []].flat())
    .join('\n\n');
  const calls = listOf(toolCalls).flatMap((call) =>
    callPieces(objectOf(call), parseTime(message.timestamp) ?? 0, readPlan),
  );
  const pieces: Piece[] = [];
  if (thinking) pieces.push({ kind: 'thinking', name: 'thinking', text: thinking });
  if (text) pieces.push({ kind: 'reply', name: 'reply', text });
  // Esc leaves no notice if one of the calls had finished by then.
  const aborted = calls.find(
    (piece) => piece.kind === 'result' && piece.outcome === 'stopped' && ABORT.test(piece.text),
  );
  if (aborted) {
    state.justCancelled = true;
    return [...pieces, ...calls, { ...turnEnded('interrupted', null), atMs: aborted.atMs }];
  }
  const endsTurn = calls.length === 0 && (text || Array.isArray(content));
  return endsTurn ? [...pieces, turnEnded('finished', text || null)] : [...pieces, ...calls];
}

function noticePieces({ type, content }: Json, state: ChatState): Piece[] {
  const text = textIn(content);
  // The report on a `/compress` has no text. It comes also when nothing could be gained.
  if ((type === 'info' && content === '') || text.startsWith('Failed to compress'))
    return [{ kind: 'compacted', name: 'notice' }];
  // A mistyped slash command leaves an error too, which ends no turn.
  const failsRequest = type === 'error' && state.awaitsModel;
  const outcome = ENDINGS.find(([notice]) => notice.test(text))?.[1] ?? (failsRequest ? 'error' : null);
  if (!outcome) return [];
  Object.assign(state, { awaitsModel: false, justCancelled: outcome === 'interrupted' });
  if (outcome !== 'error') return [{ kind: 'note', name: 'notice', text }, turnEnded(outcome, null)];
  const reason = /^\[API Error: \{.*?"message":\s*"((?:[^"\\]|\\.)+)"/s.exec(text)?.[1];
  const said = reason ? `API error: ${reason}` : text.replace(/^\[(API Error.*)\]/s, '$1');
  return [{ kind: 'error', name: 'notice', text: said }, turnEnded(outcome, said)];
}

/** What a message adds to the conversation. Null for a type that Perch does not know. */
export function messagePieces(
  message: Json,
  state: ChatState,
  readPlan: (args: Json) => string,
): Piece[] | null {
  switch (message.type) {
    case 'user':
      return userPieces(message, state);
    case 'gemini':
      return modelPieces(message, state, readPlan);
    case 'info':
    case 'warning':
    case 'error':
      return noticePieces(message, state);
    default:
      return null;
  }
}
