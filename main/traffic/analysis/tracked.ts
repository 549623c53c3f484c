import { fileName } from '../../../common/file-name.ts';
import { type Json, textOf } from '../../../common/json.ts';
import type { PromptKind } from '../../../common/replay.ts';
import { oneLine } from '../../../common/text.ts';
import { isReminder } from '../anthropic/api-request.ts';
import { reminderName, reminderSections, reminderSubject } from '../anthropic/client-texts.ts';
import { hashJson } from '../hash.ts';

/** A text whose changes are tracked. */
export interface Tracked {
  kind: PromptKind;
  hash: string;
  text: string;
  /** Equal for two versions of one text in a message. The system prompt and the tools go by their position. */
  subject: string | null;
  label: string | null;
  /** The instruction files in it, without the client's words around them. */
  instructions: string | null;
}

export function track(kind: PromptKind, text: string): Tracked {
  const plain = { kind, hash: hashJson(kind + text), text, subject: null, label: null, instructions: null };
  if (kind === 'system' || kind === 'tool') return plain;
  const sections = reminderSections(text).filter(({ file }) => file);
  const files = sections.flatMap(({ file }) => file ?? []);
  if (files.length === 0) return { ...plain, subject: reminderSubject(text), label: reminderName(text) };
  return {
    ...plain,
    subject: files.join('\n'),
    label: oneLine([...new Set(files.map(fileName))].join(', '), 100),
    instructions: sections.map((section) => section.text).join('\n'),
  };
}

/** Within messages, only system messages and the client's reminders are tracked. */
export function trackedIn(block: Json, role: string): Tracked | null {
  const text = block.type === 'text' && textOf(block.text);
  if (!text) return null;
  if (role === 'system') return track('system_message', text);
  return role === 'user' && isReminder(text) ? track('reminder', text) : null;
}
