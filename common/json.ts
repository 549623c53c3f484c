export type Json = Record<string, unknown>;

// For formats that others own and that come by the gigabyte, where a schema would be too slow.
export const isObject = (value: unknown): value is Json =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const objectOf = (value: unknown): Json => (isObject(value) ? value : {});

export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Null for anything but a string with something in it. */
export const textOf = (value: unknown): string | null => (typeof value === 'string' && value ? value : null);
