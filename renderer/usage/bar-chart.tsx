import './bar-chart.css';
import { type KeyboardEvent, type PointerEvent, type ReactNode, useState } from 'react';

export interface Bar {
  label: string;
  /** What the readout says of this bar. */
  text: string;
  /** Shown under the chart. */
  detail?: string;
  /** Stacked from the bottom, in the colours of their positions. */
  values: number[];
}

interface Props {
  title: string;
  bars: Bar[];
  format: (value: number) => string;
  height: number;
  children?: ReactNode;
}

const COLOURS = 6;
/** With fewer bars than this, each would be a slab. */
const MIN_SLOTS = 7;

export const seriesColour = (index: number): string => `var(--chart-${Math.min(index + 1, COLOURS)})`;

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** The smallest round number that holds `value`, and whose half is round too. */
function roundedMaximum(value: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(value || 1));
  return ([1, 2, 3, 4, 6, 8].find((step) => step * magnitude >= value) ?? 10) * magnitude;
}

/** The pointer or the arrow keys choose a bar to read out. */
export function BarChart({ title, bars, format, height, children }: Props) {
  const [chosen, setChosen] = useState<number | null>(null);
  const slots = Math.max(bars.length, MIN_SLOTS);
  const ceiling = roundedMaximum(bars.reduce((most, { values }) => Math.max(most, sum(values)), 0));
  const position = Math.min(chosen ?? Infinity, bars.length - 1);
  const bar = bars[position];
  const choose = (index: number) => setChosen(Math.max(0, Math.min(bars.length - 1, index)));

  function point({ clientX, currentTarget }: PointerEvent): void {
    const { left, width } = currentTarget.getBoundingClientRect();
    choose(Math.floor(((clientX - left) / width) * slots));
  }

  function press(event: KeyboardEvent): void {
    const target = { ArrowLeft: position - 1, ArrowRight: position + 1, Home: 0, End: Infinity }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    choose(target);
  }

  return (
    <figure className="chart">
      <figcaption>
        <span className="section-title">{title}</span>
        <span className="chart-readout truncate small">
          <span className="muted">{bar?.label}</span> {bar?.text}
        </span>
      </figcaption>
      <div className="chart-scale number" aria-hidden>
        {[ceiling, ceiling / 2, 0].map((value) => (
          <span key={value}>{format(value)}</span>
        ))}
      </div>
      <div
        className="chart-plot"
        role="slider"
        tabIndex={0}
        aria-label={title}
        aria-valuemin={1}
        aria-valuemax={bars.length}
        aria-valuenow={position + 1}
        aria-valuetext={`${bar?.label}: ${bar?.text}`}
        onPointerMove={point}
        onPointerLeave={() => setChosen(null)}
        onFocus={() => choose(position)}
        onBlur={() => setChosen(null)}
        onKeyDown={press}
      >
        <svg viewBox={`0 0 ${slots} 100`} preserveAspectRatio="none" style={{ height }} aria-hidden>
          {chosen !== null && <rect x={position} width={1} height={100} fill="var(--selected)" />}
          {bars.map(({ values }, index) =>
            values.map(
              (value, series) =>
                value > 0 && (
                  <rect
                    key={`${index} ${series}`}
                    x={index + 0.16}
                    y={100 - (100 * sum(values.slice(0, series + 1))) / ceiling}
                    width={0.68}
                    height={(100 * value) / ceiling}
                    fill={seriesColour(series)}
                  />
                ),
            ),
          )}
        </svg>
      </div>
      <div className="chart-ends" style={{ width: `${(100 * bars.length) / slots}%` }} aria-hidden>
        <span>{bars[0]?.label}</span>
        {bars.length > 1 && <span>{bars.at(-1)?.label}</span>}
      </div>
      {bar?.detail && <p className="chart-detail muted small truncate">{bar.detail}</p>}
      {children}
    </figure>
  );
}
