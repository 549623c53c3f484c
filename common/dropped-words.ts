import { checksum } from './checksum.ts';
import { MASK } from './credentials.ts';

// A word that was edited out of a transcript may be a secret, so it is passed on only as its checksum.

const WORD = /[\p{L}\p{N}]+/gu;
const CLIPPED_WORD = /(?<![\p{L}\p{N}])[\p{L}\p{N}]+(?=…$)/u;

export const wordChecksums = (text: string): number[] =>
  text.replaceAll(MASK, ' ').match(WORD)?.map(checksum) ?? [];

/** A word that was cut short goes too, since no checksum can tell what it was. */
export function maskWords(text: string, dropped: ReadonlySet<number>): string {
  return text.replace(CLIPPED_WORD, '').replace(WORD, (word) => (dropped.has(checksum(word)) ? MASK : word));
}
