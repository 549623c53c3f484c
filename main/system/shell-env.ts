// The library is large and seldom needed. As a file of Perch's own, it stays out of the commands' bundles.
export { shellEnv } from 'shell-env';
