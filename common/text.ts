/** At most `limit` characters, with an ellipsis if any were dropped. */
export function clip(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** One line that is safe in a menu or a terminal: no control codes, no changes of text direction. */
export function oneLine(text: string, limit = 200): string {
  return clip(
    text
      .slice(0, limit * 4)
      .replace(/[\p{Cc}\s\u202a-\u202e\u2066-\u2069]+/gu, ' ')
      .trim(),
    limit,
  );
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
