/** A decimal comma is welcome, but "1,000" is refused rather than read as 1. */
export function parseAmount(text: string, { zero = false } = {}): number {
  const amount = /^(\d+|\d*\.\d+|\d+,\d\d?)$/.test(text) ? Number(text.replace(',', '.')) : NaN;
  if (amount > 0 || (zero && amount === 0)) return amount;
  throw new Error(zero ? 'Enter a number, such as 5.' : 'Enter a number above 0, such as 30.');
}

/** Words are parted by spaces, except within quotes. A backslash is itself, as in a Windows path. */
export function parseCommand(text: string): string[] {
  const word = /(?:"[^"]*"|'[^']*'|[^\s"'])+/g;
  if (text.replace(word, '').trim()) throw new Error('A quote is not closed.');
  return (text.match(word) ?? []).map((quoted) => quoted.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

export function formatCommand(words: string[]): string {
  return words
    .map((word) => (/^[^\s"']+$/.test(word) ? word : `"${word.replaceAll('"', `"'"'"`)}"`))
    .join(' ');
}
