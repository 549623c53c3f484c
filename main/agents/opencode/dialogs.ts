import { abridgeAsk, maskAndClip } from '../../../common/ask.ts';
import { listOf, objectOf, textOf } from '../../../common/json.ts';
import type { Ask } from '../../../common/session.ts';
import type { Dialog } from '../../../common/signal.ts';
import { oneLine } from '../../../common/text.ts';

/** What a call would do, as its input or its request for permission shows it. */
export interface Action {
  tool: string;
  command?: string | null;
  file?: string | null;
  /** A unified diff, with or without its heading. */
  diff?: string | null;
  /** Stands in where there is neither a command nor a diff. */
  text: string;
  cut?: boolean;
}

export const fewWords = (text: string): string => oneLine(maskAndClip(text, 400), 100);

const dialog = (state: Dialog['state'], label: string, whole: Ask): Dialog => ({
  state,
  label,
  whole,
  ask: abridgeAsk(whole),
});

export function permissionDialog(
  { tool, command, file, diff, text, cut = false }: Action,
  subject: string,
): Dialog {
  const title = file ?? '';
  const body = command
    ? ({ format: 'command', text: command } as const)
    : diff
      ? ({ format: 'diff', title, text: `${title}\n${diff.replace(/^Index: [^]*?\n@@.*\n/, '')}` } as const)
      : ({ format: 'text', text } as const);
  const label = `Allow ${[oneLine(tool, 60), fewWords(subject)].filter(Boolean).join(': ')}?`;
  return dialog('needs_permission', label, { kind: 'permission', tool: oneLine(tool, 256), ...body, cut });
}

/** OpenCode keeps the plan in a file, and only asks whether to go on to building it. */
export const planDialog = (text: string): Dialog =>
  dialog('awaiting_approval', 'Approve the plan?', { kind: 'plan', text, cut: false });

export function questionDialog(asked: unknown): Dialog {
  const questions = listOf(asked)
    .map(objectOf)
    .map(({ question, header, multiple, options }) => ({
      question: textOf(question) ?? '',
      header: textOf(header),
      multiSelect: multiple === true,
      options: listOf(options)
        .map(objectOf)
        .map(({ label, description }) => ({ label: textOf(label) ?? '', description: textOf(description) })),
    }));
  const label = oneLine(maskAndClip(questions[0]?.question || 'Asked a question', 560), 140);
  return dialog('awaiting_input', label, { kind: 'question', questions });
}
