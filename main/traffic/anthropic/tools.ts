import { fileName } from '../../../common/file-name.ts';
import { maskAndClip } from '../../../common/ask.ts';
import { type Json, textOf } from '../../../common/json.ts';
import { oneLine } from '../../../common/text.ts';

const FILE_VERBS = new Map([
  ['Read', 'Reading'],
  ['Edit', 'Editing'],
  ['MultiEdit', 'Editing'],
  ['NotebookEdit', 'Editing'],
  ['Write', 'Writing'],
]);
const SUBJECT_KEYS = ['command', 'pattern', 'url', 'query', 'skill', 'subject', 'description'];

export const editedFile = (input: Json): string =>
  textOf(input.file_path) || textOf(input.notebook_path) || '';

export const isShell = (tool: string): boolean => tool === 'Bash' || tool === 'PowerShell';

export const startsSubagent = (tool: string): boolean => tool === 'Agent' || tool === 'Task';

/** `mcp__stock__lookup` is "stock: lookup". */
export const toolName = (tool: string): string => tool.replace(/^mcp__(.+?)__/, '$1: ');

/** The few words that tell one call of a tool from another. */
export function callSubject(input: Json): string {
  const file = fileName(editedFile(input));
  const words = file || SUBJECT_KEYS.map((key) => textOf(input[key])).find(Boolean) || '';
  return oneLine(maskAndClip(words, 400), 100);
}

/** What a running call is doing: "Editing cart.ts", "Running npm test". */
export function describeCall(tool: string, input: Json): string {
  if (tool === 'ExitPlanMode') return 'Presenting a plan';
  if (tool === 'AskUserQuestion') return 'Asking a question';
  const subject = callSubject(input);
  const using = oneLine(`Using ${toolName(tool)}`, 100);
  if (!subject) return using;
  if (FILE_VERBS.has(tool)) return `${FILE_VERBS.get(tool)} ${subject}`;
  if (isShell(tool)) return `Running ${subject}`;
  if (startsSubagent(tool)) return `Delegating: ${subject}`;
  if (tool === 'Grep' || tool === 'Glob' || tool === 'WebSearch') return `Searching for ${subject}`;
  return tool === 'WebFetch' ? `Fetching ${subject}` : `${using}: ${subject}`;
}
