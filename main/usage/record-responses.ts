import type { TokenUsage } from '../../common/token-usage.ts';
import { type BilledResponse, finalOf, isRepeat } from '../claude/responses.ts';
import type { UsageDatabase } from './usage-database.ts';

export interface Sighting {
  response: BilledResponse;
  session: number;
  /** Whether the session only has a copy of a response made elsewhere. */
  copied: boolean;
}

type Kept = Sighting & { rowid: number | null };
type Row = Omit<BilledResponse, 'usage' | 'isSidechain'> &
  Record<keyof TokenUsage | 'isSidechain' | 'rowid' | 'session' | 'copied', number>;

const COLUMNS = `rowid, session, copied, messageId, requestId, isSidechain, timeMs, model,
  input, output, cacheWrite5m, cacheWrite1h, cacheRead, webSearches, fast, usOnly`;

function valuesOf({ rowid, session, copied, response }: Kept) {
  const { messageId, requestId, isSidechain, timeMs, model, usage } = response;
  const { input, output, cacheWrite5m, cacheWrite1h, cacheRead, webSearches, fast, usOnly } = usage;
  // prettier-ignore
  return [rowid, session, copied, messageId, requestId, isSidechain, timeMs, model,
    input, output, cacheWrite5m, cacheWrite1h, cacheRead, webSearches, fast, usOnly];
}

function keptOf(row: Row): Kept {
  const usage = { ...row, fast: !!row.fast, usOnly: !!row.usOnly };
  const response = { ...row, isSidechain: !!row.isSidechain, usage };
  return { rowid: row.rowid, session: row.session, copied: !!row.copied, response };
}

/** Returns how many responses were new. Each belongs to the session that made it, if that is known. */
export function recordResponses(database: UsageDatabase, sightings: readonly Sighting[]): number {
  if (sightings.length === 0) return 0;
  const byId = new Map<string, Kept[]>();
  const all: Kept[] = [];
  function keep(kept: Kept): void {
    const { messageId } = kept.response;
    byId.set(messageId, byId.get(messageId)?.concat(kept) ?? [kept]);
    all.push(kept);
  }
  const stored = database.all<Row>(
    `SELECT ${COLUMNS} FROM responses WHERE messageId IN (SELECT value FROM json_each(?))`,
    JSON.stringify(sightings.map(({ response }) => response.messageId)),
  );
  stored.map(keptOf).forEach(keep);

  let added = 0;
  for (const { response, session, copied } of sightings) {
    const kept = byId.get(response.messageId)?.find((known) => isRepeat(known.response, response));
    if (kept) {
      kept.response = finalOf(kept.response, response);
      if (kept.copied && !copied) Object.assign(kept, { session, copied });
    } else {
      keep({ rowid: null, response, session, copied });
      added += 1;
    }
  }
  database.replace('responses', COLUMNS, all.map(valuesOf));
  return added;
}
