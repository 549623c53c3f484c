import { type PointerEvent, useState } from 'react';
import { formatTime } from '../../common/format.ts';
import type { LimitWindow } from '../../common/accounts.ts';
import { type Forecast, windowStart, wholePercent } from '../../common/limits.ts';

const DAY = 86_400;

/** Whole local hours, or midnights, between two times. */
function ticksBetween(from: number, to: number): { at: number; label: string }[] {
  const byDay = to - from > DAY;
  const step = Math.ceil((to - from) / (byDay ? DAY : 3600) / 7);
  const date = new Date(from * 1000);
  const ticks = [];
  date.setHours(byDay ? 24 : date.getHours() + 1, 0, 0, 0);
  while (date.getTime() < to * 1000) {
    const style = byDay
      ? step > 1
        ? ({ month: 'short', day: 'numeric' } as const)
        : ({ weekday: 'short' } as const)
      : ({ hour: 'numeric' } as const);
    ticks.push({ at: date.getTime() / 1000, label: date.toLocaleString(undefined, style) });
    date.setHours(date.getHours() + step * (byDay ? 24 : 1));
  }
  return ticks;
}

/** The window from its start to its reset: the readings as a line, and the forecast dashed. */
export function LimitChart({
  window,
  ahead,
  now,
  label,
}: {
  window: LimitWindow;
  ahead: Forecast | null;
  now: number;
  label: string;
}) {
  const { points, resetsAt, usedPercent } = window;
  const start = Math.min(windowStart(window), points[0]?.[0] ?? now);
  const [pointed, point] = useState<[number, number] | null>(null);
  const x = (at: number) => (100 * (at - start)) / (resetsAt - start);
  const line = (some: [number, number][]) =>
    some.map(([at, percent]) => `${x(at)},${100 - percent}`).join(' ');
  const place = ([at, percent]: [number, number]) => ({ left: `${x(at)}%`, bottom: `${percent}%` });
  const present: [number, number] = [now, usedPercent];
  const outAt = usedPercent >= 100 ? now : ahead?.runsOutAt;
  const known = [...points, present];
  const first = points[0] ?? present;
  const end: [number, number] | null = ahead && [ahead.runsOutAt ?? resetsAt, ahead.percentAtReset];

  function follow({ clientX, currentTarget }: PointerEvent<HTMLElement>): void {
    const { left, width } = currentTarget.getBoundingClientRect();
    const distance = ([at]: [number, number]) => Math.abs(x(at) - (100 * (clientX - left)) / width);
    point(points.toSorted((a, b) => distance(a) - distance(b))[0] ?? null);
  }

  return (
    <div className="limit-chart" role="img" aria-label={label}>
      <div className="limit-plot" onPointerMove={follow} onPointerLeave={() => point(null)}>
        {[0, 50, 100].map((percent) => (
          <span key={percent} className="limit-level number" style={{ bottom: `${percent}%` }}>
            <span>{percent}%</span>
          </span>
        ))}
        {ticksBetween(start, resetsAt).map(({ at, label: text }) => (
          <span key={at} className="limit-tick number" style={{ left: `${x(at)}%` }}>
            {text}
          </span>
        ))}
        {outAt && <span className="limit-out" style={{ left: `${x(outAt)}%` }} />}
        <svg viewBox="0 0 100 100" preserveAspectRatio="none">
          <polygon className="limit-area" points={line([[start, 0], ...known, [now, 0]])} />
          <polygon className="limit-area" points={line([[first[0], 0], ...known, [now, 0]])} />
          <polyline className="limit-unread" points={line([[start, 0], first])} />
          <polyline points={line(known)} />
          {end && <polyline className="limit-ahead" points={line([present, end])} />}
        </svg>
        <span className="limit-dot" style={place(pointed ?? present)} />
        {pointed && (
          <span
            className="limit-tip number small"
            style={{ ...place(pointed), translate: `-${x(pointed[0])}% -10px` }}
          >
            <strong>{wholePercent(pointed[1])}%</strong> at {formatTime(pointed[0], now)}
          </span>
        )}
      </div>
    </div>
  );
}
