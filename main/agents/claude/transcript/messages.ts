import { stripVTControlCharacters } from 'node:util';
import type { ItemContent } from '../../../../common/items.ts';
import { type Json, objectOf, textOf } from '../../../../common/json.ts';
import type { Outcome } from '../../../../common/signal.ts';
import { contentBlocks, textsIn } from '../../../traffic/anthropic/api-request.ts';
import { isCount } from '../../../traffic/anthropic/usage.ts';
import { decodeResult, progressFromCall, toolCall } from './calls.ts';
import { decodeAutoContinue, decodeLimit } from './limits.ts';
import { agentMessage, isInterruption, whoSpoke, tagged, typedCommand } from './prompts.ts';
import { realModel } from './responses.ts';

/** The line of the latest command that the user ran with `!`, whose output comes on the next. */
export type ShellState = { shellLine: string | null };

const turnEnded = (
  outcome: Outcome,
  text: string | null = null,
  durationMs: number | null = null,
): ItemContent => ({
  kind: 'turn-ended',
  outcome,
  text,
  durationMs,
});

const note = (text: string | null | undefined): ItemContent[] => (text ? [{ kind: 'note', text }] : []);

/** What the client itself put in a user's message. Reminders and the like are for the model alone. */
function fromClient(text: string, line: Json, state: ShellState): ItemContent[] {
  const turnId = textOf(line.promptId) ?? undefined;
  if (isInterruption(text)) return [...note('Interrupted'), turnEnded('interrupted')];
  if (text.startsWith('Stop hook feedback')) return [{ kind: 'sent-back' }];
  if (text.startsWith('<command-name>')) return note(typedCommand(text));
  if (text.startsWith('<local-command-stdout>'))
    return note(stripVTControlCharacters(tagged(text, 'local-command-stdout') ?? '').split('\n')[0]);
  if (text.startsWith('<bash-input>')) {
    state.shellLine = textOf(line.uuid) ?? 'shell';
    const call = toolCall(state.shellLine, 'Bash', { command: tagged(text, 'bash-input') });
    return [{ kind: 'call', call: { ...call, byUser: true } }];
  }
  if (/^<bash-std(out|err)>/.test(text)) {
    const output = [tagged(text, 'bash-stdout'), tagged(text, 'bash-stderr')].filter(Boolean).join('\n');
    return [
      {
        kind: 'result',
        callId: state.shellLine ?? '',
        outcome: 'ok',
        text: stripVTControlCharacters(output),
      },
    ];
  }
  if (text.startsWith('<task-notification>')) {
    return [
      { kind: 'subagent', id: tagged(text, 'task-id') ?? '', state: 'ended' },
      { kind: 'prompt', from: 'client', text: tagged(text, 'summary') ?? 'A background task ended', turnId },
    ];
  }
  return /^(<|Caveat:)/.test(text) ? [] : [{ kind: 'prompt', from: 'client', text, turnId }];
}

/** A message in the user's place. `line` is a user line, or the attachment that a queued message becomes. */
function decodeMessage(blocks: Json[], line: Json, isSubagent: boolean, state: ShellState): ItemContent[] {
  const parts = textsIn(blocks).map((part) => part.trim());
  const origin = line.turnOrigin === 'scheduled' ? 'scheduled' : textOf(objectOf(line.origin).kind);
  if (line.isCompactSummary === true || (line.isMeta === true && (origin ?? 'human') === 'human'))
    return parts[0]?.startsWith('Stop hook feedback') ? [{ kind: 'sent-back' }] : [];

  const written = parts.filter((part) => whoSpoke(part, origin) !== 'client');
  const attached = blocks.find(({ type }) => type === 'image' || type === 'document');
  const text = written.join('\n') || (attached ? `[${attached.type}]` : '');
  if (!text) return parts.flatMap((part) => fromClient(part, line, state));

  const turnId = textOf(line.promptId) ?? undefined;
  const speaker = whoSpoke(text, origin);
  // A subagent's brief stands where a prompt would.
  if (speaker === 'agent' || (isSubagent && origin !== 'human'))
    return [{ kind: 'prompt', from: 'agent', turnId, ...agentMessage(text) }];
  const follows = line.parentUuid === null ? 'start' : (textOf(line.parentUuid) ?? undefined);
  const prompt = { kind: 'prompt', from: speaker, text, turnId, follows } as const;
  // A skill's echo starts with its message; that of a local command, such as /clear, with its name.
  const echo = written.find((part) => part.startsWith('<command-message>'));
  const name = echo && tagged(echo, 'command-name')?.replace(/^\//, '');
  return [name ? { ...prompt, text: typedCommand(echo), uses: { kind: 'skill', name } } : prompt];
}

function decodeAssistant(line: Json): ItemContent[] {
  const message = objectOf(line.message);
  const blocks = contentBlocks(message.content);
  const said = textsIn(blocks).join('\n');
  if (line.isApiErrorMessage === true)
    return [{ kind: 'error', text: said }, turnEnded('error', said), ...decodeLimit(line)];
  // The client makes up a reply, "No response requested.", for a turn that a crash cut off.
  if (!realModel(message)) return [];
  const contents = blocks.flatMap((block): ItemContent[] => {
    if (block.type === 'tool_use') {
      const [id, name, input] = [
        textOf(block.id) ?? '',
        textOf(block.name) ?? 'a tool',
        objectOf(block.input),
      ];
      return [{ kind: 'call', call: toolCall(id, name, input) }, ...progressFromCall(id, name, input)];
    }
    const text = textOf(block.type === 'thinking' ? block.thinking : block.type === 'text' && block.text);
    return text?.trim() ? [{ kind: block.type === 'text' ? 'reply' : 'thinking', text }] : [];
  });
  const ends = message.stop_reason === 'end_turn' && !contents.some(({ kind }) => kind === 'call');
  return ends ? [...contents, turnEnded('finished', said || null)] : contents;
}

function decodeSystem(line: Json, state: ShellState): ItemContent[] {
  const text = textOf(line.content) ?? '';
  if (line.subtype === 'compact_boundary') return [...note('Conversation compacted'), { kind: 'compacted' }];
  if (line.subtype === 'local_command') return text.startsWith('<') ? fromClient(text, line, state) : [];
  if (line.subtype === 'turn_duration')
    return [turnEnded('finished', null, isCount(line.durationMs) ? line.durationMs : null)];
  if (text.startsWith('UserPromptSubmit operation blocked'))
    return [...note('A hook refused the prompt'), turnEnded('refused')];
  return line.subtype === 'informational' ? [...note(text.split('\n')[0]), ...decodeAutoContinue(text)] : [];
}

/** What a line adds to the conversation, and to the course of its turn. */
export function decodeConversation(line: Json, isSubagent: boolean, state: ShellState): ItemContent[] {
  switch (line.type) {
    case 'user': {
      const blocks = contentBlocks(objectOf(line.message).content);
      const results = blocks.filter(({ type }) => type === 'tool_result');
      if (results.length === 0) return decodeMessage(blocks, line, isSubagent, state);
      const interruption = textsIn(blocks).find(isInterruption);
      return [
        ...results.flatMap((block) => decodeResult(line, block)),
        ...(interruption ? fromClient(interruption, line, state) : []),
      ];
    }
    case 'attachment': {
      const queued = objectOf(line.attachment);
      if (queued.type !== 'queued_command') return [];
      const origin =
        queued.origin ??
        ((queued.commandMode ?? 'prompt') === 'prompt' ? null : { kind: queued.commandMode });
      return decodeMessage(contentBlocks(queued.prompt), { ...queued, origin }, isSubagent, state).map(
        (content) => (content.kind === 'prompt' ? { ...content, midTurn: true } : content),
      );
    }
    case 'assistant':
      return decodeAssistant(line);
    case 'system':
      return decodeSystem(line, state);
    case 'call-started': {
      const id = textOf(line.toolUseId);
      return id
        ? [{ kind: 'call-started', call: toolCall(id, textOf(line.name) ?? 'a tool', objectOf(line.input)) }]
        : [];
    }
    default:
      return [];
  }
}
