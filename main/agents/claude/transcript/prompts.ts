import type { Speaker } from '../../../../common/items.ts';

// Claude Code gives the model much as a user's message that no user typed. Hooks and transcripts share this rule.

const OF_THE_CLIENT =
  /^(<(command-name|local-command-\w+|bash-(input|stdout|stderr)|task-notification|system-reminder|ide_\w+|user-prompt-submit-hook)>|Caveat: The messages below|Stop hook feedback|Your claude\.ai usage limit has reset)/;
const OF_AN_AGENT =
  /^(?:Another Claude session sent a message.*\n+)?<((?:teammate|agent|cross-session)-message)\b([^>]*)>/;
const ORIGINS = new Map<string, Speaker>([
  ['human', 'user'],
  ['peer', 'agent'],
  ['coordinator', 'agent'],
  ['teammate', 'agent'],
  ['scheduled', 'schedule'],
  ['cron', 'schedule'],
]);

export const isInterruption = (text: string): boolean => text.startsWith('[Request interrupted by user');

/** What stands between `<tag>` and `</tag>`. */
export function tagged(text: string, tag: string): string | null {
  const start = text.indexOf(`<${tag}>`);
  const end = text.indexOf(`</${tag}>`, start);
  return start < 0 || end < 0 ? null : text.slice(start + tag.length + 2, end).trim();
}

/** A slash command as it was typed, from the client's echo of it. */
export const typedCommand = (echo: string): string =>
  `${tagged(echo, 'command-name') ?? ''} ${tagged(echo, 'command-args') ?? ''}`.trim();

/** Who wrote a message. `origin` is the client's own word for it, which older clients and hooks lack. */
export function whoSpoke(text: string, origin: string | null = null): Speaker {
  if (OF_THE_CLIENT.test(text) || isInterruption(text)) return 'client';
  if (origin !== 'human' && OF_AN_AGENT.test(text)) return 'agent';
  return origin === null ? 'user' : (ORIGINS.get(origin) ?? 'client');
}

/** Another agent's message without its wrapping. */
export function agentMessage(text: string): { text: string; sender?: string } {
  const [opening, tag, attributes = ''] = OF_AN_AGENT.exec(text) ?? [];
  if (!opening) return { text };
  return {
    text: text.slice(opening.length).replace(`</${tag}>`, '').trim(),
    sender: /(?:teammate_id|from(?:-name)?)="([^"]+)"/.exec(attributes)?.[1],
  };
}
