import { partition } from 'es-toolkit';
import { promptTokens, type TokenUsage, totalTokens } from '../../common/token-usage.ts';
import type { SqlValue } from '../system/sqlite.ts';
import type { HistoryDatabase } from './database.ts';

/** One sighting of an API response, or the row that all its sightings come to. */
export interface ResponseRow {
  no?: number;
  key: string;
  request: string | null;
  /** Null for a response that was deleted. */
  session: number | null;
  subagentId: string | null;
  /** Only a fork or a kept replay has shown it, so its own transcript may yet say more. */
  isCopy: boolean;
  atMs: number;
  model: string;
  contextTokens: number | null;
  tokens: TokenUsage;
}

/** The id of any subagent whose own is not known. */
export const UNNAMED_SUBAGENT = 'unknown';

type Flags = 'isCopy' | 'fast' | 'usOnly';
export type ResponseColumns = Omit<ResponseRow & TokenUsage, 'tokens' | Flags> & Record<Flags, number>;

export function responseFromColumns(row: ResponseColumns): ResponseRow {
  const { no, key, request, session, subagentId, isCopy, atMs, model, contextTokens, ...counts } = row;
  const tokens = { ...counts, fast: row.fast === 1, usOnly: row.usOnly === 1 };
  return { no, key, request, session, subagentId, isCopy: isCopy === 1, atMs, model, contextTokens, tokens };
}

const samePrompt = (a: ResponseRow, b: ResponseRow) => promptTokens(a.tokens) === promptTokens(b.tokens);

/** Of two sightings with one key. A subagent that inherits a conversation replays it under new request ids. */
const mayBeOne = (a: ResponseRow, b: ResponseRow) =>
  a.request === null ||
  b.request === null ||
  ((a.subagentId === null) !== (b.subagentId === null) && samePrompt(a, b));

/** A response's early lines hold placeholders, so the largest count is the final one. */
function finalCount(kept: ResponseRow, seen: ResponseRow): ResponseRow {
  if (kept.request !== seen.request && !samePrompt(kept, seen)) return kept.request === null ? seen : kept;
  const gain = totalTokens(seen.tokens) - totalTokens(kept.tokens);
  return gain > 0 || (gain === 0 && (seen.tokens.fast || !kept.tokens.fast)) ? seen : kept;
}

/** The lower, the closer a sighting is to the conversation that made the request. */
const distance = ({ session, isCopy, request, subagentId }: ResponseRow) =>
  session === null ? -1 : 4 * +isCopy + 2 * +(request === null) + +(subagentId !== null);

function merged(kept: ResponseRow, seen: ResponseRow): ResponseRow {
  const closest = distance(seen) < distance(kept) ? seen : kept;
  const { session, subagentId, isCopy, request } = closest;
  const final = finalCount(kept, seen);
  // A response's time is that of its first line with the final count, which decides its day at midnight.
  const { atMs } = totalTokens(final.tokens) > totalTokens(closest.tokens) ? final : closest;
  // A subagent's own transcript names it, which an earlier release did not keep.
  const named = subagentId === UNNAMED_SUBAGENT ? (seen.subagentId ?? subagentId) : subagentId;
  return {
    ...final,
    no: kept.no,
    session,
    subagentId: named,
    isCopy,
    atMs,
    request: request ?? kept.request ?? seen.request,
  };
}

/** Of a deleted response only the key and the request stay. */
function columns({
  no,
  key,
  request,
  session,
  subagentId,
  isCopy,
  atMs,
  model,
  contextTokens,
  tokens,
}: ResponseRow): SqlValue[] {
  if (session === null) return [no ?? null, key, request, null, null, 0, 0, '', null, 0, 0, 0, 0, 0, 0, 0, 0];
  const { input, output, cacheWrite5m, cacheWrite1h, cacheRead, webSearches, fast, usOnly } = tokens;
  const counts = [input, output, cacheWrite5m, cacheWrite1h, cacheRead, webSearches, +fast, +usOnly];
  return [no ?? null, key, request, session, subagentId, +isCopy, atMs, model, contextTokens, ...counts];
}

/** The rows that all the sightings with one key come to, as far as they differ from the `stored` ones. */
function changedRows(
  sightings: readonly ResponseRow[],
  stored: readonly ResponseColumns[] = [],
): ResponseRow[] {
  if (sightings.length === 1 && stored.length === 0) return [...sightings];
  const known = stored.map(responseFromColumns);
  const changed = new Set<ResponseRow>();
  for (const seen of sightings) {
    const kept =
      known.find(({ request }) => request === seen.request) ?? known.find((row) => mayBeOne(row, seen));
    if (!kept) known.push(seen);
    changed.add(kept ? Object.assign(kept, merged(kept, seen)) : seen);
  }
  const before = new Map(stored.map((row) => [row.no, columns(responseFromColumns(row)).join()]));
  return [...changed].filter((row) => row.no === undefined || before.get(row.no) !== columns(row).join());
}

function byKey<Row extends { key: string }>(rows: readonly Row[]): Map<string, Row[]> {
  const groups = new Map<string, Row[]>();
  rows.forEach((row) => groups.get(row.key)?.push(row) ?? groups.set(row.key, [row]));
  return groups;
}

/** Counts each response once, for the session that made it. Returns how many were new. */
export function saveResponses(database: HistoryDatabase, sightings: readonly ResponseRow[]): number {
  if (sightings.length === 0) return 0;
  const seen = byKey(sightings);
  const stored = byKey(
    database.all<ResponseColumns>(
      'SELECT responses.* FROM json_each(?) AS seen CROSS JOIN responses ON responses.key = seen.value',
      JSON.stringify([...seen.keys()]),
    ),
  );
  const changed = [...seen].flatMap(([key, some]) => changedRows(some, stored.get(key)));
  const [added, updated] = partition(changed, ({ no }) => no === undefined);
  for (const row of updated.map(columns))
    database.run(`REPLACE INTO responses VALUES (${row.map(() => '?')})`, ...row);
  database.insertAll('responses', added.map(columns));
  return added.length;
}
