import { shellQuote } from '../../common/shell.ts';

/** PowerShell also ends a string at a typographic quote. */
export function quoteForPowerShell(text: string): string {
  return `'${text.replace(/['\u2018-\u201b]/g, '$&$&')}'`;
}

/** A command line for a POSIX shell, with quotes only where a word needs them. */
export function shellLine(words: string[]): string {
  return words.map((word) => (/^[\w./-]+$/.test(word) ? word : shellQuote(word))).join(' ');
}

/** Arguments that hand PowerShell a script which no command-line parser on the way can alter. */
export function powerShellArgs(script: string): string[] {
  return ['-EncodedCommand', Buffer.from(script, 'utf16le').toString('base64')];
}
