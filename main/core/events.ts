import type { Launch } from '../../common/launch.ts';
import type { Terminal } from '../../common/session.ts';
import type { SentDecision } from './decisions.ts';
import type { Facts, Observation } from '../../common/observation.ts';
import type { ProcessState } from '../../common/process-state.ts';
import type { Signal } from '../../common/signal.ts';
import type { SessionRecord } from './record.ts';

/** `at` is when it happened and `now` when Perch learned of it, both in epoch milliseconds. */
export type SessionEvent = { sessionId: string; at: number; now: number } & (
  | (Observation & { agent: string; viaHook: boolean })
  /** The session's home is no longer watched, so what the agent last reported will only go stale. */
  | { kind: 'unwatched' }
  /** Nothing tells of the session any more, since its agent's home is no longer watched. */
  | { kind: 'dropped' }
  | { kind: 'processState'; pid: number; processState: ProcessState }
  | { kind: 'transcript'; facts: Facts; signals: Signal[]; cursor?: SessionRecord['cursor'] }
  | { kind: 'launch'; pid: number; launch: Launch }
  | { kind: 'terminal'; terminal: Terminal }
  | { kind: 'announced'; needId: string }
  | { kind: 'decision'; decision: Omit<SentDecision, 'callId' | 'key' | 'effect'> }
  | { kind: 'stopping' }
  | { kind: 'dismiss' }
  | { kind: 'undismiss' }
  | { kind: 'erase' }
  /** Words have been edited out of the transcript. */
  | { kind: 'rewrite'; rewrite(text: string): string }
);

/** Time asleep, up to `awakeSince`, is no evidence of anything. */
export interface Tick {
  kind: 'tick';
  at: number;
  now: number;
  awakeSince: number;
  bootedAt: number;
  offerLifeMs: number;
}

export type MonitorEvent = SessionEvent | Tick;
