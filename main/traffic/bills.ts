import { listOf, objectOf, textOf } from '../../common/json.ts';
import { promptTokens, type TokenUsage } from '../../common/token-usage.ts';
import { BILLED_APART, parseUsage } from './anthropic/usage.ts';
import { reportedUsage, usedModel } from './exchange.ts';
import type { Exchange } from './fold.ts';

/** What one model is paid for in a request. */
export interface Bill {
  model: string | null;
  usage: TokenUsage;
  /** The size of the last prompt, which chooses the rates. Null outside the conversation, as for an advisor. */
  contextTokens: number | null;
  /** Which of the reply's iterations it is, if it is billed apart. */
  iteration?: number;
}

const usageIterations = ({ reply }: Exchange) =>
  listOf(objectOf(reply.message?.usage).iterations).map(objectOf);

/** The bill of the request's own model, and then that of each advisor. */
export function listBills(exchange: Exchange): Bill[] {
  const [model, usage, iterations] = [
    usedModel(exchange),
    reportedUsage(exchange),
    usageIterations(exchange),
  ];
  if (!usage) return [];
  const last = parseUsage(iterations.findLast(({ type }) => type === 'message'));
  const apart = iterations.flatMap((pass, iteration) => {
    const spent = BILLED_APART.includes(textOf(pass.type) ?? '') && parseUsage(pass);
    if (!spent) return [];
    const priced = { ...spent, usOnly: usage.usOnly };
    return { model: textOf(pass.model) ?? model, usage: priced, contextTokens: null, iteration };
  });
  return [{ model, usage, contextTokens: (last && promptTokens(last)) || promptTokens(usage) }, ...apart];
}

/** A reply may take several passes, each of which reads the prompt again. The first has the prompt as it was sent. */
export function firstPass(exchange: Exchange): TokenUsage | null {
  const [usage, [first, second]] = [reportedUsage(exchange), usageIterations(exchange)];
  const pass = second && first?.type === 'message' && parseUsage(first);
  if (!usage || !pass || promptTokens(pass) === 0) return usage;
  return {
    ...usage,
    input: Math.min(pass.input, usage.input),
    cacheRead: Math.min(pass.cacheRead, usage.cacheRead),
    cacheWrite5m: Math.min(pass.cacheWrite5m, usage.cacheWrite5m),
    cacheWrite1h: Math.min(pass.cacheWrite1h, usage.cacheWrite1h),
  };
}
