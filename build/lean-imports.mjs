import { fileURLToPath } from 'node:url';

/**
 * Importing node:http reads every export, which from Node 22 on loads all of fetch. Requiring it does not.
 * @type {import('esbuild').Plugin}
 */
const requireHttp = {
  name: 'require-http',
  setup(bundler) {
    bundler.onResolve({ filter: /^(node:)?http$/ }, ({ kind }) =>
      kind === 'import-statement' ? { path: 'http', namespace: 'required' } : undefined,
    );
    bundler.onLoad({ filter: /^/, namespace: 'required' }, () => ({
      contents: "module.exports = require('node:http');",
    }));
  },
};

/**
 * raw-body uses its 400 kB of character sets only when asked for text, and Perch asks it for bytes.
 * @type {import('esbuild').Plugin}
 */
const noCharacterSets = {
  name: 'no-character-sets',
  setup: (bundler) => bundler.onLoad({ filter: /iconv-lite.lib.index\.js$/ }, () => ({ contents: '' })),
};

/**
 * Lets a command that only reads do without write-file-atomic, and the parts of Node that it loads.
 * @type {import('esbuild').Plugin}
 */
const writerOnlyIfUsed = {
  name: 'writer-only-if-used',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^write-file-atomic$/ }, ({ path: name }) => ({
      path: fileURLToPath(import.meta.resolve(name)),
      sideEffects: false,
    })),
};

/** Bundler plugins that keep what Perch never uses from being loaded at start. */
export const leanImports = [requireHttp, noCharacterSets, writerOnlyIfUsed];
