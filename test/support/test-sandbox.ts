import { onTestFinished } from 'vitest';
import { Sandbox } from './sandbox.ts';

/** A sandbox that closes when the running test ends. */
export function sandbox(options?) {
  const box = new Sandbox(options);
  onTestFinished(() => box.close());
  return box;
}
