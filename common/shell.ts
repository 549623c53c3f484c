/** One word that a POSIX shell reads as exactly this text. */
export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** A command line for a POSIX shell, with quotes only where a word needs them. */
export function shellLine(words: string[]): string {
  return words.map((word) => (/^[\w./@-]+$/.test(word) ? word : shellQuote(word))).join(' ');
}

/** PowerShell also ends a string at a typographic quote. */
export function quoteForPowerShell(text: string): string {
  return `'${text.replace(/['\u2018-\u201b]/g, '$&$&')}'`;
}
