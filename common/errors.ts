export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A system or SQLite error's code, such as `ENOENT`. */
export function codeOf(error: unknown): unknown {
  return error instanceof Error && 'code' in error ? error.code : undefined;
}
