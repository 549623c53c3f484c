import { fileName } from '../../../common/file-name.ts';
import { abridgeAsk, maskAndClip } from '../../../common/ask.ts';
import type { ToolCall } from '../../../common/items.ts';
import { type Json, listOf, objectOf, textOf, textsWithin } from '../../../common/json.ts';
import type { Ask, Question } from '../../../common/session.ts';
import type { Dialog } from '../../../common/signal.ts';
import { oneLine } from '../../../common/text.ts';

export const SHELL = 'run_shell_command';

/** Each tool's verb, and the argument that says most about its call. */
const TOOLS = new Map<string, [verb: string, argument: string, does?: ToolCall['does']]>([
  [SHELL, ['Running', 'command']],
  ['replace', ['Editing', 'file_path', 'edit']],
  ['write_file', ['Writing', 'file_path', 'edit']],
  ['read_file', ['Reading', 'file_path']],
  ['list_directory', ['Listing', 'dir_path']],
  ['glob', ['Finding', 'pattern']],
  ['grep_search', ['Searching for', 'pattern']],
  ['google_web_search', ['Searching the web for', 'query']],
  ['web_fetch', ['Fetching', 'prompt']],
  ['activate_skill', ['Using the skill', 'name']],
  ['invoke_agent', ['Delegating:', 'prompt', 'delegate']],
  ['ask_user', ['Asking a question', '', 'ask']],
  ['exit_plan_mode', ['Presenting a plan', '', 'ask']],
  ['write_todos', ['Updating the todos', '']],
]);

/** A call's `input` begins with the name of its tool. */
export const calledTool = ({ input }: ToolCall): string => input.slice(0, input.indexOf('\n'));

const shortLine = (text: string) => oneLine(maskAndClip(text, 560), 140);
const marked = (sign: string, text: unknown) =>
  textOf(text)?.replace(/\n$/, '').replace(/^/gm, sign).concat('\n') ?? '';

function question(asked: Json): Question {
  const options = asked.type === 'yesno' ? [{ label: 'Yes' }, { label: 'No' }] : listOf(asked.options);
  return {
    question: textOf(asked.question) ?? '',
    header: textOf(asked.header),
    multiSelect: asked.multiSelect === true,
    options: options
      .map(objectOf)
      .map(({ label, description }) => ({ label: textOf(label) ?? '', description: textOf(description) })),
  };
}

function wholeAsk(tool: string, args: Json, plan: string): Ask {
  if (tool === 'ask_user')
    return { kind: 'question', questions: listOf(args.questions).map(objectOf).map(question) };
  if (tool === 'exit_plan_mode') return { kind: 'plan', text: plan, cut: false };
  const permission = { kind: 'permission', tool: oneLine(tool), cut: false } as const;
  if (tool === SHELL) {
    const [description, folder] = [textOf(args.description) ?? undefined, textOf(args.dir_path) ?? undefined];
    return {
      ...permission,
      tool: 'Shell',
      format: 'command',
      text: textOf(args.command) ?? '',
      description,
      folder,
    };
  }
  if (TOOLS.get(tool)?.[2] !== 'edit')
    return { ...permission, format: 'text', text: JSON.stringify(args, null, 2) };
  const title = textOf(args.file_path) ?? '';
  const lines = marked('-', args.old_string) + marked('+', args.new_string ?? args.content);
  return { ...permission, tool: 'Edit', format: 'diff', title, text: `${title}\n${lines}` };
}

export function describeDialog(whole: Ask, subject: string): Dialog {
  const texts = { whole, ask: abridgeAsk(whole) };
  if (whole.kind === 'plan') return { ...texts, state: 'awaiting_approval', label: 'Approve the plan?' };
  if (whole.kind === 'question')
    return {
      ...texts,
      state: 'awaiting_input',
      label: shortLine(whole.questions[0]?.question || 'Asked a question'),
    };
  return {
    ...texts,
    state: 'needs_permission',
    label: `Allow ${shortLine([whole.tool, subject].filter(Boolean).join(': '))}?`,
  };
}

/** `plan` is the text of the plan that the call presents, which its arguments only name. */
export function toolCall(id: string, tool: string, args: Json, plan = ''): ToolCall {
  const [verb, argument, does = 'other'] = TOOLS.get(tool) ?? [`Using ${tool}`, ''];
  const subject = textOf(args[argument]) ?? '';
  const shown = argument === 'file_path' ? fileName(subject) : subject;
  const server = /^mcp_([^_]+)_/.exec(tool)?.[1];
  const skill = tool === 'activate_skill' && subject;
  return {
    id,
    label: shortLine(`${verb} ${shown}`),
    subject,
    does,
    input: [tool, ...textsWithin(args), plan].join('\n'),
    dialog: describeDialog(wholeAsk(tool, args, plan), shown),
    uses: server ? { kind: 'mcp', name: server } : skill ? { kind: 'skill', name: skill } : undefined,
    subagentType: textOf(args.agent_name) ?? undefined,
  };
}
