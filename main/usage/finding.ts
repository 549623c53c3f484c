import type { BilledResponse } from '../claude/responses.ts';
import type { Passage } from './passages.ts';

export interface SessionFacts {
  file: string | null;
  claudeDir: string | null;
  cwd: string | null;
  gitBranch: string | null;
  customTitle: string | null;
  aiTitle: string | null;
  firstPrompt: string | null;
  startedMs: number | null;
  lastMs: number | null;
}

export const NO_FACTS: SessionFacts = {
  file: null,
  claudeDir: null,
  cwd: null,
  gitBranch: null,
  customTitle: null,
  aiTitle: null,
  firstPrompt: null,
  startedMs: null,
  lastMs: null,
};

/** What some lines of a transcript, or a replay, add to one session. */
export interface Finding {
  sessionId: string;
  source: 'transcript' | 'subagent' | 'replay';
  facts: SessionFacts;
  responses: BilledResponse[];
  passages: Passage[];
}
