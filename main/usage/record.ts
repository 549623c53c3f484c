import type { BilledResponse } from '../claude/responses.ts';
import type { Finding, SessionFacts } from './finding.ts';
import { recordResponses, type Sighting } from './ledger.ts';
import { addPassages, removePassages } from './passages.ts';
import type { UsageDatabase } from './usage-database.ts';

export interface StoredSession extends SessionFacts {
  no: number;
  id: string;
  deletedMs: number | null;
}

export const storedSession = (database: UsageDatabase, id: string): StoredSession | undefined =>
  database.get('SELECT * FROM sessions WHERE id = ?', id);

function newSession(database: UsageDatabase, id: string): StoredSession | undefined {
  database.run('INSERT INTO sessions (id) VALUES (?)', id);
  return storedSession(database, id);
}

function recordFacts(database: UsageDatabase, stored: StoredSession, facts: SessionFacts): void {
  // What the session's own transcript says outranks what a subagent or a replay said before it.
  const [first, second] = facts.file && !stored.file ? [facts, stored] : [stored, facts];
  const times = [stored.startedMs, stored.lastMs, facts.startedMs, facts.lastMs].flatMap(
    (time) => time ?? [],
  );
  database.run(
    `UPDATE sessions SET file = ?, claudeDir = ?, cwd = ?, gitBranch = ?, customTitle = ?, aiTitle = ?,
       firstPrompt = ?, startedMs = ?, lastMs = ? WHERE no = ?`,
    facts.file ?? stored.file,
    facts.claudeDir ?? stored.claudeDir,
    first.cwd ?? second.cwd,
    facts.gitBranch ?? stored.gitBranch,
    facts.customTitle ?? stored.customTitle,
    facts.aiTitle ?? stored.aiTitle,
    first.firstPrompt ?? second.firstPrompt,
    times.length > 0 ? Math.min(...times) : null,
    times.length > 0 ? Math.max(...times) : null,
    stored.no,
  );
}

function recordSession(database: UsageDatabase, finding: Finding): Sighting[] {
  const { sessionId, source, facts } = finding;
  const stored = storedSession(database, sessionId) ?? newSession(database, sessionId);
  if (!stored) throw new Error(`Session ${sessionId} could not be stored.`);

  // A deleted session returns only with what it has done since, unless the user keeps a replay of it.
  const deletedMs = source === 'replay' ? null : stored.deletedMs;
  const counts = (timeMs: number | null) => deletedMs === null || (timeMs ?? 0) > deletedMs;
  const addsNothing = source === 'subagent' && (facts.lastMs ?? 0) <= (stored.lastMs ?? -1);
  if (!addsNothing && counts(facts.startedMs)) recordFacts(database, stored, facts);
  else if (!addsNothing && counts(facts.lastMs))
    recordFacts(database, stored, { ...facts, firstPrompt: null, startedMs: null });

  // A transcript's text takes the place of a replay's.
  if (
    facts.file &&
    !stored.file &&
    database.get('SELECT 1 FROM passages WHERE session = ? AND NOT isSubagent', stored.no)
  )
    removePassages(database, stored.no);
  if (source !== 'replay' || !stored.file) {
    const passages = finding.passages.filter((passage) => counts(passage.timeMs));
    addPassages(database, stored.no, passages, source === 'subagent');
  }

  const isCopy = ({ madeBy }: BilledResponse) => source === 'replay' || (madeBy ?? sessionId) !== sessionId;
  return finding.responses
    .filter((response) => counts(response.timeMs))
    .map((response) => ({ response, session: stored.no, copied: isCopy(response) }));
}

/** Recording anything again changes nothing. Returns how many responses were new. */
export function record(database: UsageDatabase, findings: readonly Finding[]): number {
  return recordResponses(
    database,
    findings.flatMap((finding) => recordSession(database, finding)),
  );
}
