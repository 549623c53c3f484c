import './meter.css';
import type { Tone } from './badge.tsx';

/** A thin bar, as wide as its container. `share` is from 0 to 1. */
export function Meter({ share, label, tone = 'neutral' }: { share: number; label: string; tone?: Tone }) {
  const percent = Math.round(Math.min(1, Math.max(0, share)) * 100);
  return (
    <span className="meter" data-tone={tone} role="progressbar" aria-label={label} aria-valuenow={percent}>
      <span style={{ width: `${percent}%` }} />
    </span>
  );
}
