import { parse } from 'jsonc-parser';

/** The fields with which the object ends: the longest rest of `tail` that makes an object by itself. */
function lastFields(tail: string): object {
  for (const { index } of tail.matchAll(/,(?=\s*")/g)) {
    try {
      return JSON.parse(`{${tail.slice(index + 1)}`);
    } catch {
      // That comma was inside a nested value.
    }
  }
  return {};
}

/**
 * What can be read of a hook payload whose middle is gone. Claude Code puts the session and the event's
 * name first, then the bulk (a tool's input and output, a reply), then the call's id or the running tasks.
 */
export function salvagePayload(head: string, tail: string): object {
  return { ...parse(head), ...lastFields(tail) };
}
