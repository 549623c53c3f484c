import { stripVTControlCharacters } from 'node:util';
import type { ItemContent, ToolCall } from '../../../../common/items.ts';
import { TASK_STATUSES } from '../../../../common/task-status.ts';
import { type Json, listOf, objectOf, textOf, textsWithin } from '../../../../common/json.ts';
import type { ProgressItem } from '../../../../common/summary.ts';
import { oneLine } from '../../../../common/text.ts';
import { alwaysAsks, describeAsk, describeCall, startsSubagent } from '../tool-calls.ts';

const EDITING_TOOLS = new Set(['Edit', 'MultiEdit', 'Write', 'NotebookEdit']);
const SUBJECTS = ['command', 'file_path', 'notebook_path', 'pattern', 'url', 'query', 'skill', 'description'];
/** How clients that mark no denial begin one. */
const DENIAL = /^(The user doesn't want to (proceed|take this action)|Permission (to use|for this) .*denied)/;

const text = (value: unknown) => textOf(value) ?? undefined;
const taskStatus = (value: unknown) => TASK_STATUSES.find((status) => status === value);

export function toolCall(id: string, name: string, input: Json): ToolCall {
  const server = /^mcp__(.+?)__/.exec(name)?.[1];
  const skill = name === 'Skill' && textOf(input.skill ?? input.command);
  return {
    id,
    label: describeCall(name, input),
    subject: SUBJECTS.map((key) => textOf(input[key])).find(Boolean) ?? '',
    does: EDITING_TOOLS.has(name)
      ? 'edit'
      : startsSubagent(name)
        ? 'delegate'
        : alwaysAsks(name)
          ? 'ask'
          : 'other',
    input: [name, ...textsWithin(input)].join('\n'),
    dialog: describeAsk(name, input),
    uses: server ? { kind: 'mcp', name: server } : skill ? { kind: 'skill', name: skill } : undefined,
    subagentType: text(input.subagent_type),
  };
}

/** What a call does to the list of todos or tasks. A new task's id comes only with the call's result. */
export function progressFromCall(callId: string, name: string, input: Json): ItemContent[] {
  if (name === 'TodoWrite') {
    const todos = listOf(input.todos)
      .map(objectOf)
      .map((todo, index): ProgressItem => ({
        id: `todo-${index + 1}`,
        title: oneLine(textOf(todo.content) ?? ''),
        status: taskStatus(todo.status) ?? 'pending',
      }));
    return [{ kind: 'todos', todos }];
  }
  if (name !== 'TaskCreate' && name !== 'TaskUpdate') return [];
  const status = input.status === 'deleted' ? 'deleted' : taskStatus(input.status);
  return [{ kind: 'task', callId, id: text(input.taskId), title: text(input.subject), status }];
}

function outputText(content: unknown): string {
  const parts = Array.isArray(content) ? content.map(objectOf) : [{ text: content }];
  return parts.flatMap((part) => textOf(part.text) ?? (part.type === 'image' ? '[image]' : [])).join('\n');
}

function outcome(
  line: Json,
  block: Json,
): Pick<Extract<ItemContent, { kind: 'result' }>, 'outcome' | 'text'> {
  const output = stripVTControlCharacters(outputText(block.content));
  const { answers, plan, planWasEdited } = objectOf(line.toolUseResult);
  if (block.is_error !== true) {
    const answered = Object.entries(objectOf(answers)).map(
      ([question, answer]) => `${question} ${textOf(answer) ?? ''}`,
    );
    const approved = textOf(plan) && (planWasEdited === true ? `Approved as edited:\n\n${plan}` : 'Approved');
    return { outcome: 'ok', text: answered.join('\n') || approved || output };
  }
  const { toolDenialKind: denial, toolCallEnded } = line;
  if (denial === 'interrupted' || toolCallEnded === 'stopped_during_run')
    return { outcome: 'stopped', text: '' };
  if (!denial && !DENIAL.test(output)) return { outcome: 'failed', text: output };
  const reason = /the user said:\s*([^]*?)(\n\nNote: [^]*)?$/i.exec(output)?.[1];
  return { outcome: 'denied', text: reason ?? (output.startsWith("The user doesn't want") ? '' : output) };
}

/** A result, after what it reveals of a task or a subagent. */
export function decodeResult(line: Json, block: Json): ItemContent[] {
  const callId = textOf(block.tool_use_id) ?? '';
  const result: ItemContent = { kind: 'result', callId, ...outcome(line, block) };
  const { task, agentId, status, description } = objectOf(line.toolUseResult);
  const taskId = textOf(objectOf(task).id) ?? /^Task #(\w+) created/.exec(result.text)?.[1];
  const id = textOf(agentId);
  if (taskId) return [{ kind: 'task', callId, id: taskId }, result];
  if (!id) return [result];
  const state = status === 'async_launched' ? 'background' : 'ended';
  return [result, { kind: 'subagent', id, state, callId, description: text(description) }];
}
