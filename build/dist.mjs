import { bundle, install, runNode } from './steps.mjs';

install({ tools: true });
bundle();
runNode(['build/package-app.mjs', ...process.argv.slice(2)]);
