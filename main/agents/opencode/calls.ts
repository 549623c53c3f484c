import { stripVTControlCharacters } from 'node:util';
import { fileName } from '../../../common/file-name.ts';
import type { ItemContent, ItemOf, ToolCall } from '../../../common/items.ts';
import { type Json, listOf, objectOf, textOf, textsWithin } from '../../../common/json.ts';
import type { Dialog } from '../../../common/signal.ts';
import type { ProgressItem } from '../../../common/summary.ts';
import { oneLine } from '../../../common/text.ts';
import { fewWords, permissionDialog, planDialog, questionDialog } from './dialogs.ts';

const TOOLS = new Map<string, { verb: string; does?: ToolCall['does'] }>([
  ['bash', { verb: 'Running' }],
  ['read', { verb: 'Reading' }],
  ['edit', { verb: 'Editing', does: 'edit' }],
  ['apply_patch', { verb: 'Editing', does: 'edit' }],
  ['write', { verb: 'Writing', does: 'edit' }],
  ['grep', { verb: 'Searching for' }],
  ['glob', { verb: 'Searching for' }],
  ['websearch', { verb: 'Searching for' }],
  ['webfetch', { verb: 'Fetching' }],
  ['task', { verb: 'Delegating:', does: 'delegate' }],
  ['todowrite', { verb: 'Updating its todos' }],
  ['question', { verb: 'Asking a question', does: 'ask' }],
  ['plan_exit', { verb: 'Presenting a plan', does: 'ask' }],
]);
const SUBJECTS = ['command', 'filePath', 'pattern', 'url', 'query', 'name', 'description'];
/** These tools write their `metadata` as soon as they are past their dialogs. No other shows that. */
const SHOW_THEIR_START = ['bash', 'task'];
const DENIAL = /^The user (?:rejected permission|dismissed this question)(?:.*? following feedback: ([^]*))?/;

/** The user turned the call down without saying what to do instead, which ends the turn. */
export function endsTurn(part: Json): boolean {
  const denial = DENIAL.exec(textOf(objectOf(part.state).error) ?? '');
  return denial !== null && denial[1] === undefined;
}

const marked = (sign: string, text: unknown) =>
  textOf(text)?.replace(/\n$/, '').replace(/^/gm, sign).concat('\n') ?? '';

function callDialog(tool: string, input: Json, metadata: Json, subject: string): Dialog {
  if (tool === 'question') return questionDialog(input.questions);
  if (tool === 'plan_exit') return planDialog('The plan is complete. Switch to the build agent?');
  // The real diff comes only with the result.
  const replacement = marked('-', input.oldString) + marked('+', input.newString ?? input.content);
  const action = {
    tool,
    command: tool === 'bash' ? textOf(input.command) : null,
    file: textOf(input.filePath),
    diff: TOOLS.get(tool)?.does === 'edit' ? (textOf(metadata.diff) ?? replacement) : null,
    text: textOf(input.patchText) ?? JSON.stringify(input, null, 2),
  };
  return permissionDialog(action, subject);
}

function toolCall(id: string, tool: string, input: Json, metadata: Json): ToolCall {
  const [patched, ...moreFiles] = textOf(input.patchText)?.match(/(?<=^\*\*\* \w+ File: ).+/gm) ?? [];
  const subject = patched ?? SUBJECTS.map((key) => textOf(input[key])).find(Boolean) ?? '';
  const short = patched || subject === input.filePath ? fileName(subject) : subject;
  const { verb = oneLine(`Using ${tool}${subject && ':'}`, 100), does = 'other' } = TOOLS.get(tool) ?? {};
  return {
    id,
    label: `${verb} ${fewWords(short)}`.trim(),
    subject,
    ...(moreFiles.length > 0 && { moreFiles }),
    does,
    input: [tool, ...textsWithin(input)].join('\n'),
    dialog: callDialog(tool, input, metadata, short),
    uses: tool === 'skill' && subject ? { kind: 'skill', name: subject } : undefined,
    subagentType: textOf(input.subagent_type) ?? undefined,
  };
}

function result(state: Json, metadata: Json): Pick<ItemOf<'result'>, 'outcome' | 'text'> {
  if (state.status === 'running' || metadata.interrupted === true) return { outcome: 'stopped', text: '' };
  const text = stripVTControlCharacters(textOf(state.error ?? state.output) ?? '');
  if (state.status === 'error') {
    const denial = DENIAL.exec(text);
    return denial ? { outcome: 'denied', text: denial[1] ?? '' } : { outcome: 'failed', text };
  }
  const answers = listOf(metadata.answers).map((labels, index) => {
    const { question } = objectOf(listOf(objectOf(state.input).questions)[index]);
    return `${textOf(question) ?? ''} ${listOf(labels).join(', ')}`;
  });
  if (answers.length > 0) return { outcome: 'ok', text: answers.join('\n') };
  if (metadata.exit === null && text.includes('User aborted the command'))
    return { outcome: 'stopped', text };
  return { outcome: metadata.exit ? 'failed' : 'ok', text };
}

const todoList = (todos: unknown): ProgressItem[] =>
  listOf(todos)
    .map(objectOf)
    .filter(({ status }) => status !== 'cancelled')
    .map(({ content, status }, index) => ({
      id: `todo-${index + 1}`,
      title: oneLine(textOf(content) ?? ''),
      status: status === 'completed' || status === 'in_progress' ? status : 'pending',
    }));

/**
 * A tool's part as it stands: what showed as the call `began`, and what has `followed`. A call that is `abandoned`
 * stays `running` for good, because its process was killed.
 */
export function decodeCall(
  part: Json,
  { byUser, abandoned }: { byUser: boolean; abandoned: boolean },
): { began: ItemContent[]; followed: ItemContent[] } {
  const [callId, tool, state] = [textOf(part.callID) ?? '', textOf(part.tool) ?? '', objectOf(part.state)];
  // The model is still writing the input.
  if (state.status === 'pending') return { began: [], followed: [] };
  const [input, metadata] = [objectOf(state.input), objectOf(state.metadata)];
  const call = toolCall(callId, tool, input, metadata);
  const began: ItemContent[] = [{ kind: 'call', call: byUser ? { ...call, byUser } : call }];
  const followed: ItemContent[] = [];
  const isOver = state.status !== 'running' || abandoned;
  if (state.metadata && SHOW_THEIR_START.includes(tool) && !byUser)
    began.push({ kind: 'call-started', call });
  if (isOver) followed.push({ kind: 'result', callId, ...result(state, metadata) });
  if (tool === 'todowrite' && state.status === 'completed')
    followed.push({ kind: 'todos', todos: todoList(input.todos) });
  const child = tool === 'task' && textOf(metadata.sessionId);
  if (child) {
    followed.push({
      kind: 'subagent',
      id: child,
      state: metadata.background === true ? 'background' : isOver ? 'ended' : undefined,
      callId,
      type: call.subagentType,
      description: call.subject,
    });
  }
  return { began, followed };
}
