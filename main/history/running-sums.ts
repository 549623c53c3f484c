import type { Prices } from '../../common/cost.ts';
import type { HistoryDatabase } from './database.ts';
import { type Spending, spendingBy } from './spending.ts';

// A live session is summed again and again, and may have ten thousand responses. So a connection remembers their
// sums up to some row, and adds only the later ones. A change to any earlier row makes it forget.

/** The later rows stay few, since the sums are made anew this often. */
const RENEW_MS = 300_000;

const forgetOn = (change: string, row: string) => `
  CREATE TEMP TRIGGER IF NOT EXISTS forget_on_${change} AFTER ${change} ON responses
  BEGIN DELETE FROM sums WHERE upTo >= ${row}.no; END;`;

const TABLES = `
  CREATE TEMP TABLE IF NOT EXISTS sums (session INTEGER PRIMARY KEY, upTo INTEGER, basis TEXT, spendings TEXT);
  ${forgetOn('insert', 'new')} ${forgetOn('update', 'old')} ${forgetOn('delete', 'old')}`;

type SubagentSpending = Spending & { subagentId: string | null };

/** Returns the function that sums a session's responses, apart for each subagent. */
export function runningSums(database: HistoryDatabase, prices: Prices, nowMs: number) {
  database.exec(TABLES);
  // `data_version` moves when another connection writes, which the triggers cannot see.
  const [version] = database.column('SELECT data_version FROM pragma_data_version');
  const basis = JSON.stringify([version, Math.floor(nowMs / RENEW_MS), prices]);
  const sum = (where: string, ...values: number[]) =>
    spendingBy<{ subagentId: string | null }>(
      database,
      prices,
      { subagentId: 'subagentId' },
      where,
      ...values,
    );

  return (session: number): SubagentSpending[] => {
    const known = database.get<{ upTo: number; spendings: string }>(
      'SELECT upTo, spendings FROM sums WHERE session = ? AND basis = ?',
      session,
      basis,
    );
    if (known) return [...JSON.parse(known.spendings), ...sum('session = ? AND no > ?', session, known.upTo)];
    const [upTo = 0] = database.column<number>(
      'SELECT coalesce(max(no), 0) FROM responses WHERE session = ?',
      session,
    );
    const spendings = sum('session = ? AND no <= ?', session, upTo);
    database.run('REPLACE INTO sums VALUES (?, ?, ?, ?)', session, upTo, basis, JSON.stringify(spendings));
    return spendings;
  };
}

export type RunningSums = ReturnType<typeof runningSums>;
