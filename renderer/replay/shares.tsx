import './shares.css';
import { formatCount } from '../../common/format.ts';
import type { Tokens } from '../../common/replay.ts';

export interface Share {
  label: string;
  tokens: number;
  /** Which of the chart colours. */
  colour: number;
}

export const promptSize = (tokens: Tokens | null): number =>
  tokens ? tokens.cacheRead + tokens.cacheWrite + tokens.input : 0;

/** In the order they stand in the prompt. */
export const cacheShares = ({ cacheRead, cacheWrite, input }: Tokens): Share[] => [
  { label: 'Read from the cache', tokens: cacheRead, colour: 2 },
  { label: 'Written to the cache', tokens: cacheWrite, colour: 3 },
  { label: 'Not cached', tokens: input, colour: 6 },
];

const paint = ({ colour }: Share) => ({ background: `var(--chart-${colour})` });

/** Only a picture: the figures always stand beside it. `fill` is how much of its room it takes. */
export function ShareBar({
  shares,
  fill = 1,
  upright,
}: {
  shares: Share[];
  fill?: number;
  upright?: boolean;
}) {
  return (
    <span
      className="replay-bar-chart"
      data-upright={upright}
      style={{ [upright ? 'height' : 'width']: `${fill * 100}%` }}
    >
      {shares.map(
        (share) =>
          share.tokens > 0 && <span key={share.label} style={{ flex: share.tokens, ...paint(share) }} />,
      )}
    </span>
  );
}

export function ShareTable({ shares }: { shares: Share[] }) {
  const total = shares.reduce((sum, { tokens }) => sum + tokens, 0) || 1;
  return (
    <table className="table replay-shares">
      <tbody>
        {shares.map((share) => (
          <tr key={share.label}>
            <th scope="row">
              <span className="replay-swatch" style={paint(share)} />
              {share.label}
            </th>
            <td className="number">{formatCount(share.tokens)}</td>
            <td className="number muted">{Math.round((share.tokens / total) * 100)}%</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
