import { bundle, install } from './steps.mjs';

install();
bundle();
// In this process, so that signals and the exit code are the command's own.
await import(new URL('../dist/cli.js', import.meta.url).href);
