import { oneLine } from './text.ts';

/** Markdown's commonest signs only get in the way on one line. */
function withoutMarkup(text: string): string {
  return text
    .replace(/^ {0,3}(```|~~~).*$/gm, '')
    .replace(/^ *(#{1,6}|[-*+>]) +/gm, '')
    .replace(/\[([^\][\n]{1,200})\]\([^()\s]{1,500}\)/g, '$1')
    .replace(/\*\*([^*\n]{1,200})\*\*/g, '$1')
    .replace(/`([^`\n]{1,200})`/g, '$1');
}

/** A reply on one line. One that is too long and ends in a question gives its end, since that wants an answer. */
export function replyGist(reply: string, limit: number): string {
  const plain = withoutMarkup(reply).trim();
  if (!/[?？؟]$/.test(plain) || oneLine(plain, limit + 1).length <= limit) return oneLine(plain, limit);
  const lastLine = plain.slice(plain.lastIndexOf('\n') + 1);
  const lastSentence = lastLine.split(/(?<=[.!?]) +(?=\P{Ll})|(?<=[。！？])(?=.)/u).at(-1) ?? '';
  const end = lastLine.length + 2 <= limit ? lastLine : lastSentence;
  return oneLine(end === plain ? plain : `… ${end}`, limit);
}
