import { MAX_NESTING, TOO_DEEP } from './limits.ts';

function isTooDeep(text: string): boolean {
  let depth = 0;
  let inString = false;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') inString = !inString;
    else if (char === '\\') at++;
    else if (inString) continue;
    else if (char === '}' || char === ']') depth--;
    else if ((char === '{' || char === '[') && ++depth > MAX_NESTING) return true;
  }
  return false;
}

/** `JSON.parse` within the nesting limit. Its error never quotes the text, which may hold a key. */
export function parseJson(text: string): unknown {
  if (isTooDeep(text)) throw new Error(TOO_DEEP);
  try {
    return JSON.parse(text);
  } catch {
    throw new Error('it is not valid JSON');
  }
}

export function parseJsonOr<Fallback>(text: string, fallback: Fallback): unknown {
  try {
    return parseJson(text);
  } catch {
    return fallback;
  }
}
