import type { Account, LimitWindow } from './accounts.ts';
import { formatPath, formatTime } from './format.ts';
import { formatDuration } from './queue.ts';
import { oneLine } from './text.ts';

/** One window of a subscription's usage limits, as an agent reports it. */
export interface WindowReading {
  /** The agent's own name for it: `five_hour` or `seven_day` where that fits, and `seven_day_MODEL` for one model's. */
  name: string;
  /** How long the window lasts; null if the agent does not say. */
  lengthMs: number | null;
  usedPercent: number;
  resetsAtMs: number;
}

export const NEAR_PERCENT = 90;
const HOUR = 3600;

export const accountKey = ({ agent, home, host }: Omit<Account, 'windows'>): string =>
  JSON.stringify([agent, home, host]);

export const hasReset = ({ resetsAt }: LimitWindow, now: number): boolean => resetsAt <= now;

export const openWindows = ({ windows }: Account, now: number): LimitWindow[] =>
  windows.filter((window) => !hasReset(window, now));

/** Only a limit that is reached shows as 100. */
export const wholePercent = (percent: number): number =>
  percent < 100 ? Math.min(99, Math.round(percent)) : 100;

export const limitLevel = ({ usedPercent }: LimitWindow): 'reached' | 'near' | null =>
  usedPercent >= 100 ? 'reached' : usedPercent >= NEAR_PERCENT ? 'near' : null;

/** What a window's name says: its length, and the model that it alone counts. */
export function readWindowName(name: string): { lengthSeconds: number | null; model: string | null } {
  const [, length, model = null] = /^(five_hour|seven_day)(?:_(.+))?$/.exec(name) ?? [];
  return { lengthSeconds: length ? (length === 'five_hour' ? 5 : 168) * HOUR : null, model };
}

/** "5-hour", "Weekly", "Weekly (opus)". */
export function windowLabel({ name, lengthSeconds }: LimitWindow): string {
  const words = (text: string) => oneLine(text.replaceAll('_', ' '), 40);
  if (lengthSeconds === null) return words(name);
  const hours = Math.max(1, Math.round(lengthSeconds / HOUR));
  const length = hours === 168 ? 'Weekly' : hours > 24 ? `${Math.round(hours / 24)}-day` : `${hours}-hour`;
  const { model } = readWindowName(name);
  return model ? `${length} (${words(model)})` : length;
}

/** The agent's name, with the folder only where that tells two accounts apart. */
export function accountName(
  account: Account,
  among: readonly Account[],
  agents: readonly { id: string; name: string }[],
  userHome?: string,
): string {
  const { agent, home, host } = account;
  const hasTwin = among.some((other) => other.agent === agent && other.host === host && other.home !== home);
  const folder = hasTwin ? ` (${oneLine(formatPath(home, host ? undefined : userHome), 60)})` : '';
  return oneLine(
    `${agents.find(({ id }) => id === agent)?.name ?? agent}${folder}${host ? ` on ${host}` : ''}`,
  );
}

export const windowStart = ({ resetsAt, lengthSeconds, points, readAt }: LimitWindow): number =>
  lengthSeconds === null ? (points[0]?.[0] ?? readAt) : resetsAt - lengthSeconds;

/** The use at a time, on the straight line between the readings around it. A window starts at nothing. */
function percentAt(window: LimitWindow, at: number): number {
  const next = window.points.find(([time]) => time > at);
  const [from, percent] = window.points.findLast(([time]) => time <= at) ?? [windowStart(window), 0];
  return next && next[0] > from ? percent + ((next[1] - percent) * (at - from)) / (next[0] - from) : percent;
}

export interface Forecast {
  /** Null if the window lasts until its reset. */
  runsOutAt: number | null;
  percentAtReset: number;
}

/**
 * Carries on the pace of the last fifth of the window's length: an hour, or a day and a half. Time without readings
 * counts as time without use. Null for a window that is full or over, or too young to have a pace.
 */
export function forecast(window: LimitWindow, now: number): Forecast | null {
  const { usedPercent, resetsAt } = window;
  const start = windowStart(window);
  const length = resetsAt - start;
  if (usedPercent >= 100 || hasReset(window, now) || now - start < length / 30) return null;
  const from = Math.max(start, now - length / 5);
  const pace = Math.max(0, usedPercent - percentAt(window, from)) / (now - from);
  const percentAtReset = Math.min(100, usedPercent + pace * (resetsAt - now));
  return {
    percentAtReset,
    runsOutAt: percentAtReset < 100 ? null : Math.round(now + (100 - usedPercent) / pace),
  };
}

/** A time of day, with the weekday if it is on one of the next days. */
export function formatSoon(at: number, now: number): string {
  const date = new Date(at * 1000);
  const isThisWeek =
    at > now && at - now < 6 * 24 * HOUR && date.getDate() !== new Date(now * 1000).getDate();
  return isThisWeek
    ? date.toLocaleString(undefined, { weekday: 'short', hour: 'numeric', minute: '2-digit' })
    : formatTime(at, now);
}

export const describeAge = ({ readAt }: LimitWindow, now: number): string =>
  now - readAt < 60 ? 'read just now' : `read ${formatDuration(now - readAt)} ago`;

/** "5-hour 42%, resets 11:52 (read 3m ago)". */
export function describeWindow(window: LimitWindow, now: number): string {
  const [label, reset] = [windowLabel(window), formatSoon(window.resetsAt, now)];
  if (hasReset(window, now)) return `${label} reset at ${reset}`;
  return `${label} ${wholePercent(window.usedPercent)}%, resets ${reset} (${describeAge(window, now)})`;
}
