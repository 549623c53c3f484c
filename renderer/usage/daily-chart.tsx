import { formatModel, formatMoney, formatTokens } from '../../common/format.ts';
import { localDate, startOfDay } from '../../common/local-date.ts';
import type { Measure, UsageReport, UsageTotals } from '../../common/requests/history.ts';
import { BarChart, seriesColour } from './bar-chart.tsx';

const NAMED_MODELS = 5;
const MAX_DAYS = 730;

export function formatDay(date: string): string {
  const day = startOfDay(date);
  const year = day.getFullYear() === new Date().getFullYear() ? undefined : 'numeric';
  return day.toLocaleDateString(undefined, { year, month: 'short', day: 'numeric' });
}

/** A `+` says that some of it has no price. */
export function formatCost({ totalCost, unpricedModels }: UsageTotals): string {
  return formatMoney(totalCost) + (totalCost !== null && unpricedModels.length > 0 ? '+' : '');
}

/** Each model's share, in the order of `models`; the last also holds all the rest. */
export function byModel(totals: UsageTotals, models: string[], measure: Measure): number[] {
  const values = models.slice(0, NAMED_MODELS + 1).map(() => 0);
  for (const { modelName, cost, totalTokens } of totals.modelBreakdowns) {
    const series = Math.min(models.indexOf(modelName), NAMED_MODELS);
    values[series] = (values[series] ?? 0) + (measure === 'cost' ? (cost ?? 0) : totalTokens);
  }
  return values;
}

function chartDays({ daily }: UsageReport, since: string | undefined): string[] {
  const today = localDate(new Date());
  const first = since ?? daily[0]?.key ?? today;
  const lastUsed = daily.at(-1)?.key ?? today;
  const last = since && today > lastUsed ? today : lastUsed;
  const days = Array.from({ length: MAX_DAYS }, (_, back) => localDate(startOfDay(last, -back)));
  return days.filter((day) => day >= first).reverse();
}

export function DailyChart({
  report,
  since,
  measure,
}: {
  report: UsageReport;
  since?: string;
  measure: Measure;
}) {
  const models = report.totals.modelsUsed;
  const rows = new Map(report.daily.map((row) => [row.key, row]));
  const bars = chartDays(report, since).map((day) => {
    const row = rows.get(day);
    return {
      label: formatDay(day),
      text: row ? `${formatCost(row)} · ${formatTokens(row.totalTokens)} tokens` : 'No usage',
      values: row ? byModel(row, models, measure) : [],
    };
  });
  const legend = models.length > NAMED_MODELS + 1 ? [...models.slice(0, NAMED_MODELS), 'Others'] : models;
  return (
    <BarChart
      title={measure === 'cost' ? 'Cost by day' : 'Tokens by day'}
      height={150}
      bars={bars}
      format={measure === 'cost' ? (usd) => formatMoney(usd).replace(/\.00$/, '') : formatTokens}
    >
      <ul className="usage-legend small">
        {legend.map((model, index) => (
          <li key={model}>
            <i style={{ background: seriesColour(index) }} />
            {formatModel(model)}
          </li>
        ))}
      </ul>
    </BarChart>
  );
}
