import { messageOf } from '../../common/errors.ts';
import type { Account, LimitWindow } from '../../common/accounts.ts';
import {
  accountKey,
  accountName,
  forecast,
  formatSoon,
  limitLevel,
  openWindows,
  wholePercent,
  windowLabel,
} from '../../common/limits.ts';
import type { Alert } from '../../common/alert.ts';
import type { Settings } from '../../common/settings.ts';
import type { Clock } from '../system/clock.ts';
import { type Occasion, tellOnce, type Told } from './tell-once.ts';
import { postWebhook } from './webhook-request.ts';

/** The reading that reaches a limit can follow close on one that nears it. */
const SETTLE_MS = 1500;

type LimitOccasion = Occasion & { account: Account; window: LimitWindow };

interface Options {
  clock: Clock;
  signal: AbortSignal;
  agents: readonly { id: string; name: string }[];
  told: Told;
  settings(): Settings;
  show(alert: Alert): unknown;
  warn(message: string | null): void;
}

/** One subscription may be signed in on several machines, where all its windows then reset together. */
function isCopyOf(account: Account, other: Account, now: number): boolean {
  const resets = (each: Account) => openWindows(each, now).map(({ name, resetsAt }) => `${name} ${resetsAt}`);
  return (
    other.host !== account.host &&
    other.agent === account.agent &&
    resets(account).join() === resets(other).join()
  );
}

/** The windows worth telling of, by a key that lasts until they reset. Nearing one is no news once another is reached. */
function pressingWindows(accounts: Account[], now: number): Omit<LimitOccasion, 'waitMs'>[] {
  return accounts.flatMap((account) => {
    const first = accounts.find((other) => other === account || isCopyOf(account, other, now)) ?? account;
    const open = openWindows(account, now);
    const level = open.some((window) => limitLevel(window) === 'reached') ? 'reached' : 'near';
    return open
      .filter((window) => limitLevel(window) === level)
      .map((window) => ({
        key: `${accountKey(first)} ${window.name} ${window.resetsAt} ${level}`,
        account,
        window,
      }));
  });
}

function limitWords(name: string, window: LimitWindow, now: number): Pick<Alert, 'title' | 'body'> {
  const [label, reset] = [windowLabel(window).toLowerCase(), formatSoon(window.resetsAt, now)];
  if (limitLevel(window) === 'reached')
    return { title: `${name} has reached its ${label} limit`, body: `It resets at ${reset}.` };
  const runsOutAt = forecast(window, now)?.runsOutAt;
  return {
    title: `${name} has used ${wholePercent(window.usedPercent)}% of its ${label} limit`,
    body: `${runsOutAt ? `At this pace it runs out at ${formatSoon(runsOutAt, now)}. ` : ''}It resets at ${reset}.`,
  };
}

/** Tells once that an account nears a limit, and once that it has reached it. Returns the function that takes changes. */
export function watchLimits({ clock, signal, agents, told, settings, show, warn }: Options) {
  let accounts: Account[] = [];
  let offered: string[] = [];
  const now = () => clock.now() / 1000;

  const notifications = tellOnce<LimitOccasion>({
    clock,
    signal,
    told,
    tell(occasions) {
      for (const { account, window } of occasions)
        show({
          id: `limit:${accountKey(account)}`,
          kind: 'limit',
          sessionId: null,
          ...limitWords(accountName(account, accounts, agents), window, now()),
        });
    },
  });
  const webhooks = tellOnce<LimitOccasion>({
    clock,
    signal,
    told,
    async tell([occasion]) {
      const { webhook } = settings();
      if (!webhook || !occasion || occasion.window.resetsAt <= now()) return;
      // The folder would say who the user is.
      const project = accountName(occasion.account, [], agents);
      const { title, body } = limitWords(project, occasion.window, now());
      const message = {
        project,
        host: occasion.account.host,
        state: 'limit',
        waitedSeconds: Math.floor(occasion.waitMs / 1000),
        text: `${title}. ${body}`,
      };
      try {
        await postWebhook(webhook, message);
        warn(null);
      } catch (error) {
        warn(messageOf(error));
        throw error;
      }
    },
  });

  return (latest = accounts): void => {
    accounts = latest;
    const { notify, notificationsPaused, webhook } = settings();
    const pressing = notify.limit && !notificationsPaused ? pressingWindows(accounts, now()) : [];
    const keys = pressing.map(({ key }) => key);
    for (const key of new Set([...offered, ...keys])) {
      const found = pressing.find((each) => each.key === key);
      notifications.offer(key, found ? { ...found, waitMs: SETTLE_MS } : null);
      const waitMs = Math.max(SETTLE_MS, (webhook?.afterMinutes ?? 0) * 60_000);
      webhooks.offer(key, found && webhook ? { ...found, key: `webhook ${key}`, waitMs } : null);
    }
    offered = keys;
  };
}
