import type { SearchHit } from '../../../common/replay.ts';
import type { Analysis, TrackedTurn } from '../analysis/analyse.ts';
import { errorOf, modelOf } from '../exchange.ts';
import { blocksOf } from '../reply.ts';

/** Fields that hold structure or opaque data, where a match would mean nothing to a reader. */
const UNSEARCHED = new Set(['type', 'role', 'cache_control', 'signature', 'source', 'encrypted_content']);

function* textsUnder(value: unknown): Generator<string> {
  if (typeof value === 'string') yield value;
  else if (typeof value === 'object' && value !== null)
    for (const [name, inner] of Object.entries(value)) if (!UNSEARCHED.has(name)) yield* textsUnder(inner);
}

/** What the request brought into its conversation. Repeats would make every later request match. */
function broughtBy(
  { request, added, exchange, prompts, previous }: TrackedTurn,
  { tracker }: Analysis,
): unknown {
  const fresh = prompts.filter(({ status }) => !previous || status === 'new' || status === 'changed');
  return [
    added.map((index) => request.messages[index]?.value),
    blocksOf(exchange.reply),
    fresh.map(({ tag }) => [`[${tag}]`, tracker.texts.get(tag)]),
    errorOf(exchange),
    modelOf(exchange),
  ];
}

export function search(analysis: Analysis, text: string): SearchHit[] {
  const pattern = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'iu');
  return analysis.turns.flatMap((turn): SearchHit | [] => {
    for (const candidate of textsUnder(broughtBy(turn, analysis))) {
      const found = pattern.exec(candidate);
      if (!found) continue;
      const [start, end] = [found.index, found.index + found[0].length];
      const before = start > 20 ? `…${candidate.slice(start - 20, start)}` : candidate.slice(0, start);
      return { number: turn.number, excerpt: [before, found[0], candidate.slice(end, end + 100)] };
    }
    return [];
  });
}
