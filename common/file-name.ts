/** The last name in a path of any platform. In one that starts with a slash, a backslash is part of a name. */
export function fileName(path: string): string {
  return path.split(path.startsWith('/') ? '/' : /[/\\]/).findLast(Boolean) ?? path;
}
