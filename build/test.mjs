import { bundle, install, runNode } from './steps.mjs';

install({ tools: true });
bundle();
runNode(['node_modules/vitest/vitest.mjs', 'run', '-c', 'test/vitest.config.mjs', ...process.argv.slice(2)]);
