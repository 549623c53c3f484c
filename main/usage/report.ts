import { localDate, startOfDay } from '../../common/local-date.ts';
import type { Grouping, UsageQuery, UsageReport, UsageRow } from '../../common/usage-requests.ts';
import { costOf, type Prices } from '../core/cost.ts';
import { readPrices } from './prices-file.ts';
import { type Spending, totalsOf } from './totals.ts';
import type { UsageDatabase } from './usage-database.ts';

/** Every time zone's days begin on a quarter of an hour. */
const QUARTER_MS = 900_000;

// prettier-ignore
type Group = [quarter: number, session: number, model: string, fast: number, usOnly: number, promptSize: number,
  input: number, output: number, cacheWrite5m: number, cacheWrite1h: number, cacheRead: number, webSearches: number];
type Share = Spending & Record<Grouping, string> & { title: string | null };

/** Sums of responses that are priced alike, and that no grouping tells apart. */
function sharesOf(database: UsageDatabase, prices: Prices, { since, until }: UsageQuery): Share[] {
  const prompt = 'input + cacheWrite5m + cacheWrite1h + cacheRead';
  const thresholds = new Set(
    Object.values(prices.models).map((price) => price.longContext?.aboveTokens ?? 0),
  );
  const groups = database.list<Group>(
    `timeMs / ${QUARTER_MS}, session, model, fast, usOnly, max(${prompt}),
     sum(input), sum(output), sum(cacheWrite5m), sum(cacheWrite1h), sum(cacheRead), sum(webSearches)`,
    `FROM responses WHERE timeMs >= ? AND timeMs < ?
     GROUP BY timeMs / ${QUARTER_MS}, session, model, fast, usOnly,
       ${[...thresholds].map((size) => `(${prompt} > ${size})`).join(' + ')}`,
    since ? startOfDay(since).getTime() : -Number.MAX_SAFE_INTEGER,
    until ? startOfDay(until, 1).getTime() : Number.MAX_SAFE_INTEGER,
  );
  const sessions = new Map(
    database
      .list<[no: number, id: string, cwd: string | null, title: string | null]>(
        'no, id, cwd, coalesce(customTitle, aiTitle, firstPrompt)',
        'FROM sessions',
      )
      .map(([no, ...rest]) => [no, rest]),
  );
  return groups.map(([quarter, no, model, fast, usOnly, promptSize, ...counts]) => {
    const [input, output, cacheWrite5m, cacheWrite1h, cacheRead, webSearches] = counts;
    const usage = {
      input,
      output,
      cacheWrite5m,
      cacheWrite1h,
      cacheRead,
      webSearches,
      fast: !!fast,
      usOnly: !!usOnly,
    };
    const [session = '', cwd, title = null] = sessions.get(no) ?? [];
    const day = localDate(new Date(quarter * QUARTER_MS));
    const costUsd = costOf(prices, model, usage, promptSize)?.total ?? null;
    return { day, project: cwd ?? '', model, session, title, usage, costUsd };
  });
}

function rowsOf(shares: readonly Share[], by: Grouping): UsageRow[] {
  const groups = new Map<string, Share[]>();
  for (const share of shares) {
    const group = groups.get(share[by]) ?? [];
    group.push(share);
    groups.set(share[by], group);
  }
  const rows = [...groups].map(([key, group]) => {
    const session = by === 'session' ? group[0] : undefined;
    return { key, title: session?.title ?? null, projectPath: session?.project || null, ...totalsOf(group) };
  });
  return by === 'day'
    ? rows.sort((a, b) => (a.key < b.key ? -1 : 1))
    : rows.sort((a, b) => (b.totalCost ?? 0) - (a.totalCost ?? 0) || b.totalTokens - a.totalTokens);
}

/** Prices apply as the report is made, so a corrected one corrects the past as well. */
export function usageReport(database: UsageDatabase, perchHome: string, query: UsageQuery): UsageReport {
  const { prices, problem } = readPrices(perchHome);
  const shares = sharesOf(database, prices, query);
  const daily = rowsOf(shares, 'day');
  return {
    by: query.by,
    rows: query.by === 'day' ? daily : rowsOf(shares, query.by),
    daily,
    totals: totalsOf(shares),
    prices: { date: prices.date, problem },
  };
}
