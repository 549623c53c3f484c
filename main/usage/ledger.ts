import { type BilledResponse, finalOf, isRepeat } from '../claude/responses.ts';
import { readResponses, readSums, type Sum, writeResponses, writeSums } from './sheet-format.ts';
import { idChecksum } from './sheet-index.ts';
import type { UsageDatabase } from './usage-database.ts';

// Responses are stored as sheets, each a JSON list of some of one session's, because a row for each would
// take SQLite as long as reading the transcripts does.

export interface Sighting {
  response: BilledResponse;
  session: number;
  /** Whether the session only has a copy of a response made elsewhere. */
  copied: boolean;
}

interface Sheet {
  /** Null until it is stored. */
  no: number | null;
  session: number;
  copied: boolean;
  entries: Set<Entry>;
}

interface Entry {
  response: BilledResponse;
  sheet: Sheet;
}

/** Comes first in its transaction, so that the index takes in only sheets that are stored for good. */
function entriesNear(database: UsageDatabase, sightings: readonly Sighting[]): Entry[] {
  const { sheetIndex } = database;
  const added = database.list<[no: number, checksums: string]>(
    'no, checksums',
    'FROM sheets WHERE no > ?',
    sheetIndex.last,
  );
  for (const [no, checksums] of added) sheetIndex.add(no, JSON.parse(checksums));
  const rows = database.all<{ no: number; session: number; copied: number; responses: string }>(
    'SELECT no, session, copied, responses FROM sheets WHERE no IN (SELECT value FROM json_each(?))',
    JSON.stringify(sheetIndex.sheetsOf(sightings.map(({ response }) => response.messageId))),
  );
  return rows.flatMap(({ no, session, copied, responses }) => {
    const sheet: Sheet = { no, session, copied: !!copied, entries: new Set() };
    for (const response of readResponses(responses)) sheet.entries.add({ response, sheet });
    return [...sheet.entries];
  });
}

function store(database: UsageDatabase, { no, session, copied, entries }: Sheet): void {
  const responses = [...entries].map(({ response }) => response);
  database.run(
    'REPLACE INTO sheets VALUES (?, ?, ?, ?, ?, ?, ?)',
    no,
    session,
    +copied,
    responses.reduce((last, { timeMs }) => Math.max(last, timeMs), 0),
    JSON.stringify(responses.map(({ messageId }) => idChecksum(messageId))),
    writeSums(responses),
    writeResponses(responses),
  );
}

/** Returns how many responses were new. Each belongs to the session that made it, if that is known. */
export function recordResponses(database: UsageDatabase, sightings: readonly Sighting[]): number {
  if (sightings.length === 0) return 0;
  const byId = new Map<string, Entry[]>();
  const know = (entry: Entry) =>
    byId.set(entry.response.messageId, byId.get(entry.response.messageId)?.concat(entry) ?? [entry]);
  entriesNear(database, sightings).forEach(know);

  const changed = new Set<Sheet>();
  let newest: Sheet | undefined;
  function newSheetFor({ session, copied }: Sighting): Sheet {
    if (newest?.session !== session || newest.copied !== copied) {
      newest = { no: null, session, copied, entries: new Set() };
      changed.add(newest);
    }
    return newest;
  }

  let added = 0;
  for (const sighting of sightings) {
    const { response } = sighting;
    let entry = byId.get(response.messageId)?.find((known) => isRepeat(known.response, response));
    if (entry) {
      const final = finalOf(entry.response, response);
      const moves = entry.sheet.copied && !sighting.copied;
      if (moves || final !== entry.response) changed.add(entry.sheet);
      entry.response = final;
      if (!moves) continue;
      entry.sheet.entries.delete(entry);
      entry.sheet = newSheetFor(sighting);
    } else {
      entry = { response, sheet: newSheetFor(sighting) };
      know(entry);
      added += 1;
    }
    entry.sheet.entries.add(entry);
  }
  for (const sheet of changed) store(database, sheet);
  return added;
}

export function removeResponses(database: UsageDatabase, sessions: readonly number[]): void {
  database.run(
    'DELETE FROM sheets WHERE session IN (SELECT value FROM json_each(?))',
    JSON.stringify(sessions),
  );
}

/** The sums from `sinceMs` until before `untilMs`, which must each begin a quarter of an hour. */
export function sumsBetween(
  database: UsageDatabase,
  sinceMs: number,
  untilMs: number,
): { session: number; sums: Sum[] }[] {
  return database
    .list<[session: number, sums: string]>('session, sums', 'FROM sheets WHERE lastMs >= ?', sinceMs)
    .map(([session, sums]) => ({
      session,
      sums: readSums(sums).filter(({ timeMs }) => timeMs >= sinceMs && timeMs < untilMs),
    }));
}
