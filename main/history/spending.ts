import { sumBy } from 'es-toolkit';
import { type Cost, costOf, type Prices } from '../../common/cost.ts';
import type { UsageTotals } from '../../common/requests/history.ts';
import type { TokenCounts } from '../../common/summary.ts';
import { type TokenUsage, totalTokens } from '../../common/token-usage.ts';
import type { SqlValue } from '../system/sqlite.ts';
import type { HistoryDatabase } from './database.ts';

const COUNTS = ['input', 'output', 'cacheWrite5m', 'cacheWrite1h', 'cacheRead', 'webSearches'];
type Counts = [number, number, number, number, number, number];

function toTokenUsage(counts: Counts, fast: boolean, usOnly: boolean): TokenUsage {
  const [input, output, cacheWrite5m, cacheWrite1h, cacheRead, webSearches] = counts;
  return { input, output, cacheWrite5m, cacheWrite1h, cacheRead, webSearches, fast, usOnly };
}

/** Some responses of one model. `cost` is null if the model has no price. */
export interface Spending {
  model: string;
  tokens: TokenUsage;
  cost: Cost | null;
}

/**
 * Sums the responses that `where` picks, apart for each value of the `by` expressions. Every figure of tokens or
 * cost comes from here. Prices apply now, so a corrected one corrects the past as well.
 */
export function spendingBy<Keys extends object>(
  database: HistoryDatabase,
  prices: Prices,
  by: Record<keyof Keys, string>,
  where: string,
  ...values: SqlValue[]
): (Spending & Keys)[] {
  const promptSize = 'coalesce(contextTokens, input + cacheWrite5m + cacheWrite1h + cacheRead)';
  // Responses are summed only with others on the same side of every long-context limit.
  const limits = new Set(
    Object.values(prices.models).map(({ longContext }) => longContext?.aboveTokens ?? 0),
  );
  const limitsPassed = [...limits].map((limit) => `(${promptSize} > ${limit})`).join(' + ');
  const keys = Object.entries(by).map(([name, expression]) => `'${name}', ${expression}`);
  return database
    .list<[Keys, string, number, number, number, ...Counts]>(
      `json_object(${keys}), model, ${promptSize}, fast, usOnly, ${COUNTS.map((name) => `sum(${name})`)}`,
      `FROM responses WHERE ${where} GROUP BY ${Object.values(by)}, model, fast, usOnly, ${limitsPassed}`,
      ...values,
    )
    .map(([row, model, size, fast, usOnly, ...counts]) => {
      const tokens = toTokenUsage(counts, fast === 1, usOnly === 1);
      return Object.assign(row, { model, tokens, cost: costOf(prices, model, tokens, size) });
    });
}

export function tokenCounts(spendings: readonly Spending[]): TokenCounts {
  const counts = {
    inputTokens: 0,
    outputTokens: 0,
    cacheCreationTokens: 0,
    cacheReadTokens: 0,
    totalTokens: 0,
  };
  for (const { tokens } of spendings) {
    counts.inputTokens += tokens.input;
    counts.outputTokens += tokens.output;
    counts.cacheCreationTokens += tokens.cacheWrite5m + tokens.cacheWrite1h;
    counts.cacheReadTokens += tokens.cacheRead;
    counts.totalTokens += totalTokens(tokens);
  }
  return counts;
}

/** The sum of those that have a price; null if there are only others. */
export function totalCost(spendings: readonly Spending[], kind: keyof Cost = 'total'): number | null {
  return spendings.length > 0 && spendings.every(({ cost }) => !cost)
    ? null
    : sumBy(spendings, ({ cost }) => cost?.[kind] ?? 0);
}

export function usageTotals(spendings: readonly Spending[]): UsageTotals {
  const modelBreakdowns = [...new Set(spendings.map(({ model }) => model))]
    .map((modelName) => {
      const own = spendings.filter(({ model }) => model === modelName);
      return { modelName, ...tokenCounts(own), cost: totalCost(own) };
    })
    .sort((a, b) => (b.cost ?? 0) - (a.cost ?? 0));
  return {
    ...tokenCounts(spendings),
    totalCost: totalCost(spendings),
    unpricedModels: modelBreakdowns.flatMap(({ modelName, cost }) => (cost === null ? modelName : [])),
    modelsUsed: modelBreakdowns.map(({ modelName }) => modelName),
    modelBreakdowns,
  };
}
