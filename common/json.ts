export type Json = Record<string, unknown>;

// For formats that others own and that come by the gigabyte, where a schema would be too slow.
export const isObject = (value: unknown): value is Json =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const objectOf = (value: unknown): Json => (isObject(value) ? value : {});

export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Null for anything but a string with something in it. */
export const textOf = (value: unknown): string | null => (typeof value === 'string' && value ? value : null);

const MAX_DEPTH = 8;

/** The strings and numbers in a value, as they were written rather than as JSON escapes them. */
export function textsWithin(value: unknown, depth = 0): string[] {
  if (typeof value === 'string' || typeof value === 'number') return [String(value)];
  if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return [];
  return Object.values(value).flatMap((inner) => textsWithin(inner, depth + 1));
}
