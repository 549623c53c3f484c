import { BACKSLASH, CLOSE_LIST, CLOSE_OBJECT, OPEN_LIST, OPEN_OBJECT, QUOTE } from './ascii.ts';
import { MAX_NESTING, TOO_DEEP } from './limits.ts';

function isTooDeep(text: string): boolean {
  let depth = 0;
  let inString = false;
  for (let at = 0; at < text.length; at++) {
    const char = text.charCodeAt(at);
    if (char === QUOTE) inString = !inString;
    else if (char === BACKSLASH) at++;
    else if (inString) continue;
    else if (char === CLOSE_OBJECT || char === CLOSE_LIST) depth--;
    else if ((char === OPEN_OBJECT || char === OPEN_LIST) && ++depth > MAX_NESTING) return true;
  }
  return false;
}

/** `JSON.parse` within the nesting limit. Its error never quotes the text, which may hold a key. */
export function parseJson(text: string): unknown {
  if (text.length > MAX_NESTING && isTooDeep(text)) throw new Error(TOO_DEEP);
  try {
    return JSON.parse(text);
  } catch {
    throw new Error('it is not valid JSON');
  }
}

/** Undefined where `parseJson` would throw. */
export function tryParseJson(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}
