import path from 'node:path';
import { isEqual, sortBy } from 'es-toolkit';
import * as z from 'zod';
import { Account } from '../../common/accounts.ts';
import { accountKey } from '../../common/limits.ts';
import { DAY_MS } from '../../common/local-date.ts';
import type { AgentHome } from '../agents/agent.ts';
import type { Clock } from '../system/clock.ts';
import { readJson, writePrivately } from '../system/files.ts';
import { type Reading, withReading } from './readings.ts';

/** A window that has reset is still named for this long, so that the account does not seem to have gone. */
const KEPT_AFTER_RESET_MS = 7 * DAY_MS;

const LimitsFile = z.object({ version: z.literal(1), accounts: z.array(Account) });

/** The limits of this machine's accounts, as `limits.json` has them and as readings change them. */
export function openAccounts(perchHome: string, clock: Clock) {
  const file = path.join(perchHome, 'limits.json');
  const stored = readJson(file, LimitsFile)?.accounts ?? [];
  const accounts = new Map(stored.map((account) => [accountKey(account), account]));
  const localPlace = ({ agent, home }: AgentHome) => ({ agent: agent.id, home, host: null });

  function current(account: Account | undefined): Account[] {
    const windows = account?.windows.filter(
      ({ resetsAt }) => clock.now() - resetsAt * 1000 < KEPT_AFTER_RESET_MS,
    );
    return account && windows?.length ? [{ ...account, windows }] : [];
  }

  return {
    list: (homes: AgentHome[]) =>
      homes.flatMap((where) => current(accounts.get(accountKey(localPlace(where))))),
    /** Says whether the use has changed, or only the time of its reading, or nothing. */
    take(where: AgentHome, readings: Reading[]): 'use' | 'time' | null {
      const key = accountKey(localPlace(where));
      const before = accounts.get(key)?.windows ?? [];
      // A reading from the future, written under a wrong clock, would outrank all later ones.
      const timed = readings.map((reading) => ({ ...reading, atMs: Math.min(reading.atMs, clock.now()) }));
      const windows = sortBy(timed, ['atMs']).reduce(withReading, before);
      if (isEqual(windows, before)) return null;
      accounts.set(key, { ...localPlace(where), windows });
      const [was, is] = [before, windows].map((all) =>
        all.map(({ usedPercent, resetsAt }) => [usedPercent, resetsAt]),
      );
      return isEqual(was, is) ? 'time' : 'use';
    },
    save: () =>
      writePrivately(file, JSON.stringify({ version: 1, accounts: [...accounts.values()].flatMap(current) })),
  };
}
