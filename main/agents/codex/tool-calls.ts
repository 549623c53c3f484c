import path from 'node:path';
import { abridgeAsk, maskAndClip } from '../../../common/ask.ts';
import type { ToolCall } from '../../../common/items.ts';
import { type Json, listOf, objectOf, textOf, textsWithin } from '../../../common/json.ts';
import type { Ask } from '../../../common/session.ts';
import type { Dialog } from '../../../common/signal.ts';
import { oneLine } from '../../../common/text.ts';

export const QUESTION_TOOL = 'request_user_input';
const SHELL_TOOLS = new Set(['Bash', 'exec_command', 'shell', 'shell_command']);
const SUBJECTS = ['task_name', 'path', 'query', 'url'];
const STRING = String.raw`("[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*'|` + '`[^`\\\\$]*`)';
const PATCH = new RegExp(String.raw`(?=.\*\*\* Begin Patch)${STRING}`);

const brief = (text: string) => oneLine(maskAndClip(text, 400), 100);

export function parseObject(text: unknown): Json {
  try {
    return objectOf(JSON.parse(String(text)));
  } catch {
    return {};
  }
}

/** A command as the user reads it, without the `bash -lc` around it. */
export function commandText(command: unknown): string {
  const words = listOf(command).map(String);
  return textOf(command) ?? (/^-l?c$/.test(words[1] ?? '') ? words.slice(2) : words).join(' ');
}

function dialog(whole: Ask, state: Dialog['state'], label: string): Dialog {
  return { whole, ask: abridgeAsk(whole), state, label };
}

function questionCall(id: string, input: Json): ToolCall {
  const questions = listOf(input.questions)
    .map(objectOf)
    .map(({ question, header, options }) => ({
      question: textOf(question) ?? '',
      header: textOf(header),
      multiSelect: false,
      options: listOf(options)
        .map(objectOf)
        .map(({ label, description }) => ({ label: textOf(label) ?? '', description: textOf(description) })),
    }));
  const first = oneLine(maskAndClip(questions[0]?.question || 'Asked a question', 560), 140);
  return {
    id,
    label: 'Asking a question',
    subject: '',
    does: 'ask',
    input: questions
      .flatMap(({ question, options }) => [question, ...options.map(({ label }) => label)])
      .join('\n'),
    dialog: dialog({ kind: 'question', questions }, 'awaiting_input', first),
  };
}

type Permission = Omit<Extract<Ask, { kind: 'permission' }>, 'kind' | 'cut'>;

function permissionCall(call: Omit<ToolCall, 'dialog'>, shown: Permission, words: string): ToolCall {
  const label = `Allow ${[oneLine(shown.tool, 60), words].filter(Boolean).join(': ')}?`;
  const whole: Ask = { kind: 'permission', cut: false, ...shown };
  return { ...call, dialog: dialog(whole, 'needs_permission', label) };
}

/** `diff` is a patch in Codex's own format, or a unified diff. */
export function editCall(id: string, file: string, diff: string): ToolCall {
  const name = brief(path.basename(file));
  const text = `${file}\n${diff.replace(/^\*\*\* (Begin|End) Patch\n?/gm, '')}`;
  const shown = { tool: 'Edit', format: 'diff', title: file, text } as const;
  return permissionCall(
    { id, label: `Editing ${name}`, subject: file, does: 'edit', input: text },
    shown,
    name,
  );
}

/** A call as a hook or a rollout names it. `folder` is the session's. */
export function toolCall(id: string, name: string, input: Json, folder: string | null): ToolCall {
  if (name === QUESTION_TOOL) return questionCall(id, input);
  const command = commandText(input.cmd ?? input.command);
  const file = name === 'apply_patch' && /^\*\*\* (?:Add|Update|Delete) File: (.+)/m.exec(command)?.[1];
  if (file) return editCall(id, folder ? path.resolve(folder, file) : file, command);
  if (SHELL_TOOLS.has(name) && command) {
    const description = textOf(input.justification ?? input.description) ?? undefined;
    const shown = { tool: 'Shell', format: 'command', text: command, description } as const;
    const words = brief(command);
    const call = { id, label: `Running ${words}`, subject: command, does: 'other' } as const;
    return permissionCall({ ...call, input: [command, description ?? []].flat().join('\n') }, shown, words);
  }
  const subject = SUBJECTS.map((key) => textOf(input[key])).find(Boolean) ?? '';
  const server = /^mcp__(.+?)__/.exec(name)?.[1];
  const tool = oneLine(name.replace(/^mcp__(.+?)__/, '$1: '), 100);
  const delegation =
    name === 'spawn_agent'
      ? `Delegating: ${brief(subject || 'a task')}`
      : name === 'wait_agent' && 'Waiting for a subagent';
  return permissionCall(
    {
      id,
      label: delegation || [`Using ${tool}`, brief(subject)].filter(Boolean).join(': '),
      subject,
      does: delegation ? 'delegate' : 'other',
      input: [name, ...textsWithin(input)].join('\n'),
      uses: server ? { kind: 'mcp', name: server } : undefined,
    },
    { tool, format: 'text', text: JSON.stringify(input, null, 2) },
    brief(subject),
  );
}

/** The value of a JavaScript string that the pattern captures, if that needs no evaluation. */
function stringIn(script: string, pattern: RegExp): string | null {
  const literal = pattern.exec(script)?.[1] ?? '';
  return textOf(literal.startsWith('"') ? parseObject(`{"text":${literal}}`).text : literal.slice(1, -1));
}

const field = (name: string) => new RegExp(String.raw`\b${name}["']?\s*:\s*${STRING}\s*[,}]`);
const [COMMAND, JUSTIFICATION] = [field('cmd'), field('justification')];

/**
 * Newer models use every tool through `exec`, which takes JavaScript. A script with one plain call is shown as
 * that call, and any other as the script that it is.
 */
export function scriptCall(id: string, script: string, folder: string | null): ToolCall {
  const tools = Array.from(script.matchAll(/\btools\.(\w+)\(/g), ([, name = '']) => name);
  const [name] = tools;
  const command = stringIn(script, name === 'apply_patch' ? PATCH : COMMAND);
  const justification = stringIn(script, JUSTIFICATION);
  const first = name ? toolCall(id, name, { command, justification }, folder) : null;
  const isUnderstood = command !== null && (first?.does === 'edit' || SHELL_TOOLS.has(name ?? ''));
  if (first && isUnderstood && tools.length === 1) return first;
  const label = first
    ? first.label + (tools.length > 1 ? ` and ${tools.length - 1} more` : '')
    : 'Running a script';
  const shown = { tool: 'Script', format: 'text', text: script } as const;
  // In the script's strings, an escape would join a line's first word to an `n`.
  const input = script.replace(/\\[^]/g, (escape) => (/[nrt]/.test(escape) ? ' ' : escape));
  const call = { id, label, subject: first?.subject ?? '', does: 'other', input, uses: first?.uses } as const;
  return permissionCall(call, shown, brief(call.subject || (name ?? '')));
}
