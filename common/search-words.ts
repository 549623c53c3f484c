import { oneLine } from './text.ts';

const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}ー]/gu;
const MAY_BE_UNSPACED_OR_WIDE = /[\u0e00-\u18ff\u2e80-\udfff\uf900-\uffef]/;
const GREEK_OR_CYRILLIC = /[\u0370-\u04ff\u1f00-\u1fff]+/g;
const LANGUAGE_SIGN = /(\+\+(?<=[a-z]..)|#(?<=[a-z].))(?![\w+#])/gi;
const WORD = /[\p{L}\p{N}\p{M}]+/gu;
const BETWEEN_WORDS = '[^\\p{L}\\p{N}]*';
/** In JSON, a line's first word follows the letter of an escape. */
const WORD_START = '(?<![\\p{L}\\p{N}](?<!\\\\[nrt]))';
const EXCERPT = { before: 50, length: 200 };

/**
 * Text as the index takes it. SQLite splits words at spaces and signs, so each character of a script without
 * spaces becomes a word, and so do the signs that tell C++ from C#. Full-width letters become plain ones.
 * SQLite takes the accents off Latin letters alone, and off others only where they are written apart.
 */
export function indexedWords(text: string): string {
  const spaced = MAY_BE_UNSPACED_OR_WIDE.test(text) ? text.normalize('NFKC').replace(UNSPACED, ' $& ') : text;
  return spaced
    .replace(GREEK_OR_CYRILLIC, (word) => word.normalize('NFD'))
    .replace(LANGUAGE_SIGN, (sign) => (sign === '#' ? ' 0sharp' : ' 0plus'));
}

/** Without a bound on the escapes, a huge value would overflow the stack. */
const JSON_FIELD_WITH_ESCAPES =
  // oxlint-disable-next-line no-control-regex -- JSON allows none of them in a string.
  /": ?("[^"\\\0-\x1f]*(?:\\(?:["\\/bfnrt]|u[\da-fA-F]{4})[^"\\\0-\x1f]*){1,50000}")/g;

/** Many tools answer in JSON, whose escapes join a line's first word to an `n`, and hide letters as numbers. */
export const withoutJsonEscapes = (text: string): string =>
  text.replace(JSON_FIELD_WITH_ESCAPES, (_, value: string) => ` ${JSON.parse(value)} `);

/** The words and "quoted phrases" of a search. Nothing in it is an operator. */
export function searchTerms(search: string): string[] {
  return [...search.matchAll(/"([^"]*)"|[^\s"]+/g)]
    .map(([word, phrase]) => phrase ?? word)
    .filter((term) => /[\p{L}\p{N}]/u.test(term));
}

/** An FTS5 query for all the terms, as they stand. */
export const exactQuery = (terms: readonly string[]): string =>
  terms.map((term) => `"${indexedWords(oneLine(term, 1000))}"`).join(' ');

/** The same, but the last term may be unfinished, unless it is alone and too short to narrow anything. */
export function matchQuery(terms: readonly string[]): string {
  const unfinished = /([\p{L}\p{N}]{3}|[\p{L}\p{N}].*[\p{L}\p{N}].*[\p{L}\p{N}])$/u.test(terms.join(' '));
  return exactQuery(terms) + (unfinished ? '*' : '');
}

/** Without case, accents or width, and as long as the text, so that positions carry over. */
export function folded(text: string): string {
  return text
    .replace(/[^\0-\x7f]/g, (character) => {
      const form = /[\u00c0-\u1fff]/.test(character) ? 'NFD' : 'NFKC';
      return character.normalize(form).toLowerCase().charAt(0).replace('ς', 'σ');
    })
    .toLowerCase();
}

function termPattern(term: string): string {
  const plain = folded(term.normalize());
  const spaced = plain.replace(UNSPACED, ' $& ');
  const sign = /[a-z](\+\+|#)$/.exec(plain)?.[1]?.replaceAll('+', '\\+') ?? '';
  return (spaced === plain ? WORD_START : '') + (spaced.match(WORD) ?? []).join(BETWEEN_WORDS) + sign;
}

/** Where a search's terms stand in a text. Where they stand together, as a phrase, only those places count. */
export function findTerms(text: string, terms: readonly string[]): { start: number; end: number }[] {
  const plain = folded(text);
  const patterns = terms.map(termPattern);
  const find = (pattern: string) =>
    Array.from(plain.matchAll(new RegExp(pattern, 'gu')), (match) => ({
      start: match.index,
      end: match.index + match[0].length,
    }));
  const phrases = terms.length > 1 ? find(patterns.join(BETWEEN_WORDS)) : [];
  return terms.length === 0 || phrases.length > 0 ? phrases : find(patterns.join('|'));
}

/** One line around the first match, in parts of which the odd ones match. */
export function excerpt(text: string, terms: readonly string[]): string[] {
  const found = findTerms(text, terms);
  const first = found[0]?.start ?? 0;
  const from =
    first <= EXCERPT.before ? 0 : Math.min(first, text.indexOf(' ', first - EXCERPT.before) + 1 || first);
  const to = Math.min(text.length, from + EXCERPT.length);
  const cuts = [
    from,
    ...found.flatMap(({ start, end }) => (start < to ? [start, Math.min(end, to)] : [])),
    to,
  ];
  const parts = cuts.slice(1).map((end, index) =>
    text
      .slice(cuts[index], end)
      .replace(/\*\*|`/g, '')
      .replace(/[\p{Cc}\s\u202a-\u202e\u2066-\u2069]+/gu, ' '),
  );
  return parts.map(
    (part, index) =>
      (index === 0 && from > 0 ? '…' : '') +
      part +
      (index === parts.length - 1 && to < text.length ? '…' : ''),
  );
}
