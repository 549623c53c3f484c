import { maskCredentials } from '../../common/credentials.ts';
import type { ConversationMatches } from '../../common/conversation.ts';
import type { PastSession, SearchQuery, SearchResult } from '../../common/requests/history.ts';
import { exactQuery, excerpt, folded, matchQuery, searchTerms } from '../../common/search-words.ts';
import { entryIds, entryRow } from './conversation.ts';
import type { HistoryDatabase } from './database.ts';
import { type EntryRow, IDS_PER_SESSION, idRange, keptWords, MAX_KEPT_CHARACTERS } from './entries.ts';
import type { Rereader } from './reread.ts';
import { pastSession, type StoredSession } from './sessions.ts';

const MAX_SEARCH_CHARACTERS = 500;
const ROWS_PER_SESSION = 2 * IDS_PER_SESSION;
const LEAST_ID_CHARACTERS = 8;

function checkedTerms(text: string): string[] {
  if (text.length > MAX_SEARCH_CHARACTERS)
    throw new Error(`A search can have at most ${MAX_SEARCH_CHARACTERS} characters.`);
  return searchTerms(text);
}

/** The rows of the index that match, in order, among the sessions from `first` to `last`. */
const matchingRows = (database: HistoryDatabase, query: string, first = 0, last = 2 ** 26): number[] =>
  database.column(
    'SELECT rowid FROM search WHERE search MATCH ? AND rowid BETWEEN CAST(? AS INTEGER) AND CAST(? AS INTEGER)',
    query,
    2 * idRange(first)[0],
    2 * idRange(last)[1] + 1,
  );

function bySession(rows: readonly number[]): Map<number, number[]> {
  const groups = new Map<number, number[]>();
  for (const row of rows) {
    const session = Math.floor(row / ROWS_PER_SESSION);
    if (!groups.get(session)?.push(row)) groups.set(session, [row]);
  }
  return groups;
}

const matchedEntries = (rows: readonly number[]): number[] =>
  rows.map((row) => Math.floor(row / 2)).filter((id, index, ids) => id !== ids[index - 1]);

/** The rows of these sessions that hold the terms as a phrase. */
function phraseRows(database: HistoryDatabase, terms: readonly string[], sessions: number[]): number[] {
  if (terms.length < 2 || sessions.length === 0) return [];
  const phrase = [terms.join(' ')];
  // The index can jump to one session's rows of a whole word. For an unfinished one it gathers those of all.
  const whole = sessions
    .toSorted((a, b) => a - b)
    .flatMap((no) => matchingRows(database, exactQuery(phrase), no, no));
  return whole.length > 0
    ? whole
    : matchingRows(database, matchQuery(phrase), Math.min(...sessions), Math.max(...sessions));
}

/** What was said tells more of a session than what a tool printed, so the first prompt or reply goes before all else. */
function bestRow(database: HistoryDatabase, rows: readonly number[]): number {
  const [said] = database.column<number>(
    "SELECT value FROM json_each(?) CROSS JOIN entries ON entries.id = value / 2 WHERE kind IN ('prompt', 'reply') LIMIT 1",
    JSON.stringify(rows),
  );
  return said ?? rows[0] ?? 0;
}

function matchedText(reread: Rereader, entry: EntryRow, isResult: boolean): string {
  if (isResult) return entry.answer ?? reread.output(entry) ?? '';
  if (entry.kind === 'call') return maskCredentials(reread.call(entry)?.input ?? keptWords(entry));
  return (entry.text.length >= MAX_KEPT_CHARACTERS - 1 && reread.text(entry)) || entry.text;
}

/** SQLite ignores the case of ASCII alone, so it only rules out the plain labels that lack a term. */
const MAY_BE_IN_LABEL = ['title', 'cwd', 'gitBranch', 'id']
  .map((column) => `${column} LIKE ?3 OR length(${column}) < octet_length(${column})`)
  .join(' OR ');

/** The sessions among `hits`, and those whose title, folder, branch and id hold all the terms. Newest first. */
function foundSessions(database: HistoryDatabase, terms: string[], hits: Set<number>, agent = ''): number[] {
  const wanted = terms.map(folded);
  return database
    .list<[no: number, id: string, label: string]>(
      "no, id, concat_ws(' ', title, cwd, gitBranch)",
      `FROM sessions WHERE lastMs IS NOT NULL AND ?1 IN ('', agent)
         AND (no IN (SELECT value FROM json_each(?2)) OR ${MAY_BE_IN_LABEL}) ORDER BY lastMs DESC`,
      agent,
      JSON.stringify([...hits]),
      `%${wanted[0] ?? ''}%`,
    )
    .filter(([no, id, label]) => {
      const startsId = (term: string) =>
        term.length >= LEAST_ID_CHARACTERS && `:${id.toLowerCase()}`.includes(`:${term}`);
      return hits.has(no) || wanted.every((term) => folded(label).includes(term) || startsId(term));
    })
    .map(([no]) => no);
}

/** The sessions in which one entry, or else the title, folder, branch and id, hold all the words. Newest first. */
export function searchHistory(
  database: HistoryDatabase,
  reread: Rereader,
  { text, limit, agent }: SearchQuery,
): SearchResult {
  const terms = checkedTerms(text);
  if (text.trim() && terms.length === 0) return { sessions: [], total: 0 };
  const hits = bySession(terms.length > 0 ? matchingRows(database, matchQuery(terms)) : []);
  const found = foundSessions(database, terms, new Set(hits.keys()), agent);
  const shown = found.slice(0, limit);
  const phrases = bySession(
    phraseRows(
      database,
      terms,
      shown.filter((no) => hits.has(no)),
    ),
  );

  function bestMatch(session: number): PastSession['match'] {
    const rows = hits.get(session);
    if (!rows) return null;
    const row = bestRow(database, phrases.get(session) ?? rows);
    const entry = entryRow(database, Math.floor(row / 2));
    if (!entry) return null;
    const parts = excerpt(matchedText(reread, entry, row % 2 === 1), terms);
    return { key: entry.key, parts, count: matchedEntries(rows).length };
  }

  const sessions = shown.flatMap((no) => {
    const stored = database.get<StoredSession>('SELECT * FROM sessions WHERE no = ?', no);
    return stored ? { ...pastSession(database, stored), match: bestMatch(no) } : [];
  });
  return { sessions, total: found.length };
}

export function conversationMatches(
  database: HistoryDatabase,
  session: number,
  text: string,
): ConversationMatches {
  const terms = checkedTerms(text);
  const rows = terms.length > 0 ? matchingRows(database, matchQuery(terms), session, session) : [];
  const ids = matchedEntries(rows);
  const positions = new Map<string | null, Map<number, number>>();
  const matches = database
    .all<Pick<EntryRow, 'id' | 'key' | 'subagentId'>>(
      'SELECT id, key, subagentId FROM entries WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id',
      JSON.stringify(ids),
    )
    .map(({ id, key, subagentId }) => {
      const known =
        positions.get(subagentId) ??
        new Map(entryIds(database, session, subagentId).map((each, position) => [each, position]));
      positions.set(subagentId, known);
      return { key, subagentId, position: known.get(id) ?? 0 };
    });
  const phrases = phraseRows(database, terms, [session]);
  const best = bestRow(database, phrases.length > 0 ? phrases : rows);
  return { matches, best: Math.max(0, ids.indexOf(Math.floor(best / 2))) };
}
