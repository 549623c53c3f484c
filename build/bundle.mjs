import { chmodSync, copyFileSync, existsSync, readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
rmSync('dist', { recursive: true, force: true });

const workers = readdirSync('main', { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('-worker.ts'))
  .map((file) => ({ in: path.join('main', file), out: path.basename(file, '.ts') }));
const pages = readdirSync('renderer').filter((file) => file.endsWith('.html'));

await Promise.all([
  build({
    entryPoints: [
      { in: 'main/cli/main.ts', out: 'cli' },
      { in: 'main/desktop/main.ts', out: 'desktop' },
      ...workers,
    ].filter((entry) => existsSync(entry.in)),
    outdir: 'dist',
    bundle: true,
    // Each command loads only the chunks it needs.
    splitting: true,
    platform: 'node',
    format: 'esm',
    target: 'node20.19',
    // jsonc-parser's CommonJS entry hides its imports from bundlers.
    mainFields: ['module', 'main'],
    external: ['electron', 'libsql'],
    // write-file-atomic only hashes this, to name its temporary files.
    define: { __filename: 'import.meta.url' },
    // Bundled CommonJS packages still call require() for Node's own modules.
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
  }),
  build({
    entryPoints: ['preload/bridge.ts'].filter(existsSync),
    outfile: 'dist/preload.cjs',
    bundle: true,
    format: 'cjs',
    external: ['electron'],
  }),
  build({
    entryPoints: pages.map((page) => `renderer/${path.basename(page, '.html')}.tsx`),
    outdir: 'dist/renderer',
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    loader: { '.woff2': 'file', '.svg': 'file' },
  }),
]);

for (const page of pages) copyFileSync(`renderer/${page}`, `dist/renderer/${page}`);
chmodSync('dist/cli.js', 0o755);
