import { eastAsianWidth } from 'get-east-asian-width';
import type { PromptBox } from '../agent.ts';

/** A dialog floats over the box, which stays in view. Its heading ends in this key. */
const DIALOG = /\S {2,}esc(?: |$)/;
/** The terminal's title has this much of a long one. */
const TITLE_LENGTH = 37;

/** Every command loads this file, and `string-width` would add 20 ms to each. */
const columnWidth = (character: string) =>
  /[\p{Mn}\p{Me}\p{Cf}]/u.test(character) ? 0 : eastAsianWidth(character.codePointAt(0) ?? 0);

/** What stands in these columns of a line. The sidebar is to their right. */
function between(line: string, first: number, end: number): string {
  let column = 0;
  return Array.from(line)
    .filter((character) => (column += columnWidth(character)) > first && column <= end)
    .join('');
}

export const promptBox: PromptBox = {
  read(screen) {
    const bottom = screen.findLastIndex(({ text }) => /^ *╹▀{9}/.test(text));
    const [, indent = '', edge = ''] = /^( *)(╹▀+)/.exec(screen[bottom]?.text ?? '') ?? [];
    if (!edge || screen.some(({ text }) => DIALOG.test(text))) return null;
    const above = screen
      .slice(0, bottom)
      .map(({ text }) => between(text, indent.length, indent.length + edge.length));
    const lines = above
      .slice(above.findLastIndex((line) => !line.startsWith('┃')) + 1)
      .map((line) => line.slice(1));
    // The last line names the agent and its model, or says "Shell".
    if (!lines.pop()?.includes(' · ')) return null;
    const typed = lines.join('\n');
    // This hint is on the home screen, where a prompt would start another session.
    return /^\s*Ask anything(…|\.{3})/.test(typed) ? null : typed;
  },
  folded: /\[Pasted ~\d+ lines?\]|\[(?:Image|PDF) \d+\]/g,
  // A terminal can switch sessions, and only its title tells.
  showsSession: (terminalTitle, title) =>
    title === null
      ? terminalTitle === 'OpenCode'
      : [title, `${title.slice(0, TITLE_LENGTH)}…`, `${title.slice(0, TITLE_LENGTH)}...`].some(
          (shown) => terminalTitle === `OC | ${shown}`,
        ),
};
