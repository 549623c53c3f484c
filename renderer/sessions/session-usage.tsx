import { Plug, Sparkles } from 'lucide-react';
import { formatCount, formatMoney } from '../../common/format.ts';
import type { Session } from '../../common/session.ts';
import { Badge } from '../ui/badge.tsx';
import { DetailSection } from './detail-section.tsx';
import { costText } from './figures.tsx';

const KINDS = [
  ['Input', 'inputTokens', 'input'],
  ['Output', 'outputTokens', 'output'],
  ['Cache writes', 'cacheCreationTokens', 'cacheWrite'],
  ['Cache reads', 'cacheReadTokens', 'cacheRead'],
] as const;

const TOOL_KINDS = [
  { kind: 'mcp', title: 'MCP servers', icon: Plug },
  { kind: 'skill', title: 'Skills', icon: Sparkles },
];

function TokenTable({ tokens, cost }: Pick<Session, 'tokens' | 'cost'>) {
  if (!tokens || !cost) return <p className="muted">No tokens have been counted yet.</p>;
  return (
    <>
      <table className="table">
        <thead>
          <tr>
            <th>Kind</th>
            <th className="number">Tokens</th>
            <th className="number">Cost</th>
          </tr>
        </thead>
        <tbody>
          {KINDS.map(([name, tokenKey, costKey]) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              <td className="number">{formatCount(tokens[tokenKey])}</td>
              <td className="number">
                {formatMoney(cost.totalUsd === null ? null : cost.byKindUsd[costKey])}
              </td>
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <th scope="row">Total</th>
            <td className="number">{formatCount(tokens.totalTokens)}</td>
            <td className="number">{costText(cost)}</td>
          </tr>
        </tfoot>
      </table>
      {cost.unpricedModels.length > 0 && (
        <p className="muted small prose">
          Perch has no price for {cost.unpricedModels.join(', ')}, so the cost leaves that out.
        </p>
      )}
    </>
  );
}

export function SessionUsage({ session }: { session: Session }) {
  return (
    <>
      <DetailSection title="Tokens and cost" note="API-price equivalent">
        <TokenTable tokens={session.tokens} cost={session.cost} />
      </DetailSection>
      {TOOL_KINDS.map(({ kind, title, icon }) => {
        const used = session.toolsUsed.filter((tool) => tool.kind === kind);
        return (
          used.length > 0 && (
            <DetailSection key={kind} title={title}>
              <div className="cluster">
                {used.map(({ name }) => (
                  <Badge key={name} icon={icon}>
                    {name}
                  </Badge>
                ))}
              </div>
            </DetailSection>
          )
        );
      })}
    </>
  );
}
