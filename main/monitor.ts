import type { Reply } from '../common/requests.ts';
import type { Context } from './context.ts';
import type { Environment } from './environment.ts';

export interface Monitor extends Context {
  call(name: string, input: unknown): Promise<Reply>;
  /** Alerts begin here, so that whoever shows them can subscribe first. */
  enableAlerts(): void;
  /** Checks every process and file again, as after sleep. */
  recheck(): Promise<void>;
  stop(): Promise<void>;
}

export class AlreadyRunning extends Error {}

export declare function startMonitor(environment: Environment, options?: { port?: number }): Promise<Monitor>;
