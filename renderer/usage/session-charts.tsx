import './usage.css';
import { ChartColumn } from 'lucide-react';
import { formatMoney, formatPath, formatTokens } from '../../common/format.ts';
import { plural } from '../../common/text.ts';
import type { SessionTurns } from '../../common/requests/history.ts';
import { useApp } from '../shell/app-context.ts';
import { EmptyState, Loaded } from '../ui/states.tsx';
import { useQuery } from '../ui/use-query.ts';
import { BarChart } from './bar-chart.tsx';

const CHART_HEIGHT = 96;

function Charts({ turns, files }: SessionTurns) {
  const { home } = useApp().status;
  if (turns.length === 0) {
    return (
      <EmptyState icon={ChartColumn} title="No turns to chart">
        Context and cost are drawn for each prompt in the session’s transcript.
      </EmptyState>
    );
  }
  const turnBars = (pick: (turn: SessionTurns['turns'][number]) => [number | null, string]) =>
    turns.map((turn, index) => {
      const [value, text] = pick(turn);
      return { label: `Turn ${index + 1}`, text, detail: turn.prompt, values: [value ?? 0] };
    });
  return (
    <div className="session-charts">
      <BarChart
        title="Context by turn"
        height={CHART_HEIGHT}
        format={formatTokens}
        bars={turnBars(({ contextTokens: tokens }) => [
          tokens,
          tokens === null ? 'no reply' : `${formatTokens(tokens)} tokens`,
        ])}
      />
      <BarChart
        title="Cost by turn, at API prices"
        height={CHART_HEIGHT}
        format={formatMoney}
        bars={turnBars(({ costUsd }) => [costUsd, formatMoney(costUsd)])}
      />
      <section>
        <h3 className="section-title">Files edited</h3>
        {files.length === 0 && <p className="muted">None.</p>}
        <ul>
          {files.map(({ path, edits }) => (
            <li key={path} className="edited-file">
              <span className="mono">{formatPath(path, home)}</span>
              <span className="muted small number">{plural(edits, 'edit')}</span>
            </li>
          ))}
        </ul>
      </section>
    </div>
  );
}

function LoadedCharts({ id }: { id: string }) {
  const query = useQuery(
    'usage.turns',
    { id },
    (push) => push.name === 'conversation.changed' && push.data.id === id,
  );
  return <Loaded query={query}>{(data) => <Charts {...data} />}</Loaded>;
}

export function SessionCharts({ sessionId }: { sessionId: string }) {
  return <LoadedCharts key={sessionId} id={sessionId} />;
}
