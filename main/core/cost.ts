import { promptTokens, type TokenUsage } from '../../common/token-usage.ts';

/** US dollars per million tokens. */
export interface Rates {
  input: number;
  output: number;
  cacheWrite5m: number;
  cacheWrite1h: number;
  cacheRead: number;
}

export interface ModelPrice extends Rates {
  fastMultiplier?: number;
  /** The rates of a whole request whose prompt is larger than `aboveTokens`. */
  longContext?: Rates & { aboveTokens: number };
}

export interface Prices {
  date: string;
  source: string;
  webSearchUsd: number;
  usOnlyMultiplier: number;
  models: Record<string, ModelPrice>;
}

/** US dollars. Besides the four kinds, `total` holds the fees for web searches. */
export interface Cost {
  input: number;
  output: number;
  cacheWrite: number;
  cacheRead: number;
  total: number;
}

/** `us.anthropic.claude-opus-4-5-20251101-v1:0` and `claude-opus-4-5@20251101[1m]` are `claude-opus-4-5`. */
function plainName(model: string): string {
  return model
    .slice(Math.max(0, model.indexOf('claude-')))
    .replace(/(-0|-latest)?(-v\d)?([-@]\d{8})?(-v\d(:\d)?)?(\[1m\])?$/, '');
}

const lookedUp = new WeakMap<Prices, Map<string, ModelPrice | null>>();

/** Remembered, since a report asks for every response. */
function priceOf(prices: Prices, model: string): ModelPrice | null {
  let known = lookedUp.get(prices);
  if (!known) lookedUp.set(prices, (known = new Map(Object.entries(prices.models))));
  let price = known.get(model);
  if (price === undefined) known.set(model, (price = known.get(plainName(model)) ?? null));
  return price;
}

/** The API price of a response; null if its model has none. */
export function costOf(prices: Prices, model: string, usage: TokenUsage): Cost | null {
  const price = priceOf(prices, model);
  if (!price) return null;
  const rates =
    price.longContext && promptTokens(usage) > price.longContext.aboveTokens ? price.longContext : price;
  const scale =
    ((usage.fast ? (price.fastMultiplier ?? 1) : 1) * (usage.usOnly ? prices.usOnlyMultiplier : 1)) / 1e6;
  const input = usage.input * rates.input * scale;
  const output = usage.output * rates.output * scale;
  const cacheWrite =
    (usage.cacheWrite5m * rates.cacheWrite5m + usage.cacheWrite1h * rates.cacheWrite1h) * scale;
  const cacheRead = usage.cacheRead * rates.cacheRead * scale;
  const total = input + output + cacheWrite + cacheRead + usage.webSearches * prices.webSearchUsd;
  return { input, output, cacheWrite, cacheRead, total };
}
