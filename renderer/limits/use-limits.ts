import type { Account, LimitWindow } from '../../common/accounts.ts';
import { accountName, limitLevel } from '../../common/limits.ts';
import { useApp } from '../shell/app-context.ts';
import type { Tone } from '../ui/badge.tsx';
import { useClock } from '../ui/use-clock.ts';
import { useQuery } from '../ui/use-query.ts';

const TICK_SECONDS = 10;

export const limitTone = (window: LimitWindow): Tone =>
  ({ reached: 'danger', near: 'attention', none: 'accent' } as const)[limitLevel(window) ?? 'none'];

/** The accounts, a name for each, and the time, which moves their ages and forecasts. */
export function useLimits() {
  const { agents, home } = useApp().status;
  const query = useQuery('limits.list', undefined, ['limits.changed']);
  const now = useClock((seconds) => Math.ceil(seconds / TICK_SECONDS) * TICK_SECONDS);
  return {
    query,
    now,
    nameAccount: (account: Account) => accountName(account, query.data ?? [], agents, home),
  };
}

export const useStatusLines = () =>
  useQuery('limits.statusLines', undefined, ['limits.statusLinesChanged', 'settings.changed']).data ?? [];
