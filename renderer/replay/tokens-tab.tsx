import { formatCount, formatMoney } from '../../common/format.ts';
import type { Budget, RequestDetail, RequestRow } from '../../common/replay.ts';
import { Notice } from '../ui/states.tsx';
import { Figures, Section } from './panel.tsx';
import { cacheShares, promptSize, type Share, ShareBar, ShareTable } from './shares.tsx';

const budgetShares = ({ tools, system, messages, results }: Budget): Share[] => [
  { label: 'Tool definitions', tokens: tools, colour: 4 },
  { label: 'System prompt and system messages', tokens: system, colour: 1 },
  { label: 'Messages', tokens: messages, colour: 5 },
  { label: 'Tool results', tokens: results, colour: 6 },
];

export function CacheMiss({ row: { cacheBreak } }: { row: RequestRow }) {
  if (!cacheBreak) return null;
  const { missedTokens, cause } = cacheBreak;
  return (
    <Notice tone="attention">
      The cache missed {formatCount(missedTokens)} tokens
      {cause ? `: ${cause}.` : ', and nothing in the request says why.'}
    </Notice>
  );
}

function Shares({ title, shares }: { title: string; shares: Share[] }) {
  return (
    <Section title={title}>
      <ShareBar shares={shares} />
      <ShareTable shares={shares} />
    </Section>
  );
}

export function TokensTab({ detail: { row, budget } }: { detail: RequestDetail }) {
  const { tokens, costUsd } = row;
  return (
    <>
      <CacheMiss row={row} />
      {tokens ? (
        <Figures
          figures={{
            'Tokens in': formatCount(promptSize(tokens)),
            'Tokens out': formatCount(tokens.output),
            'API-price equivalent': formatMoney(costUsd),
          }}
        />
      ) : (
        <p className="muted">The API reported no usage for this request.</p>
      )}
      {budget && (
        <Shares title="What the prompt holds, estimated from its length" shares={budgetShares(budget)} />
      )}
      {tokens && <Shares title="How it was billed" shares={cacheShares(tokens)} />}
    </>
  );
}
