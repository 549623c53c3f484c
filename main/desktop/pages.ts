import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { protocol, session } from 'electron';

export const ORIGIN = 'perch://app';

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  "img-src 'self' data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

const TYPES = new Map([
  ['.html', 'text/html; charset=utf-8'],
  ['.js', 'text/javascript'],
  ['.css', 'text/css'],
  ['.svg', 'image/svg+xml'],
  ['.woff2', 'font/woff2'],
]);

/** Must run before Electron is ready. */
export function registerScheme(): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: 'perch', privileges: { standard: true, secure: true, codeCache: true } },
  ]);
}

/** Serves the built pages, and allows them nothing but writing to the clipboard. */
export function servePages(distDir: string): void {
  protocol.handle('perch', async ({ url }) => {
    // The folder is flat, so a name is all that is needed, and nothing outside it can be named.
    const name = path.basename(new URL(url).pathname);
    const type = TYPES.get(path.extname(name));
    const body = type && (await readFile(path.join(distDir, 'renderer', name)).catch(() => null));
    if (!body) return new Response(null, { status: 404 });
    return new Response(body, { headers: { 'content-type': type, 'content-security-policy': POLICY } });
  });
  const isAllowed = (permission: string) => permission === 'clipboard-sanitized-write';
  const { defaultSession } = session;
  defaultSession.setPermissionCheckHandler((_contents, permission) => isAllowed(permission));
  defaultSession.setPermissionRequestHandler((_contents, permission, answer) =>
    answer(isAllowed(permission)),
  );
  // Spell checking downloads dictionaries.
  defaultSession.setSpellCheckerLanguages([]);
}
