import { memo, useState } from 'react';
import { formatCount, formatModel, formatMoney, formatTime, formatTokens } from '../../common/format.ts';
import type { Overview, RequestRow, Source } from '../../common/replay.ts';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/states.tsx';
import { Figures, NoticeText, PanelHeading, Section } from './panel.tsx';
import { cacheShares, promptSize, ShareBar, ShareTable } from './shares.tsx';

const MAX_BARS = 90;
const FIRST_LINES = 8;

export function Problems({ source: { problems } }: { source: Source }) {
  if (problems.length === 0) return null;
  return (
    <Notice tone="attention">
      {problems.slice(0, FIRST_LINES).map(({ entry, reason }) => (
        <p key={`${entry} ${reason}`}>
          Entry {entry}: {reason}.
        </p>
      ))}
      {problems.length > FIRST_LINES && (
        <p>And {problems.length - FIRST_LINES} more, which “perch replay” lists.</p>
      )}
    </Notice>
  );
}

/** With more requests than bars, each bar stands for the largest of its stretch. */
function Growth({ rows, onShow }: { rows: RequestRow[]; onShow: (number: number) => void }) {
  const stretch = Math.ceil(rows.length / MAX_BARS);
  const largestOf = (some: RequestRow[]) =>
    some.reduce((a, b) => (promptSize(b.tokens) > promptSize(a.tokens) ? b : a));
  const bars = Array.from({ length: Math.ceil(rows.length / stretch) }, (_, at) =>
    largestOf(rows.slice(at * stretch, (at + 1) * stretch)),
  );
  const peak = promptSize(largestOf(bars).tokens);
  return (
    <div
      className="replay-growth"
      role="img"
      aria-label={`The largest prompt has ${formatCount(peak)} tokens`}
    >
      {bars.map(({ number, tokens }) => (
        <div
          key={number}
          title={`Request ${number}: ${formatCount(promptSize(tokens))} tokens`}
          onClick={() => onShow(number)}
        >
          {tokens && <ShareBar upright shares={cacheShares(tokens)} fill={promptSize(tokens) / peak} />}
        </div>
      ))}
    </div>
  );
}

/** The first cell of a line names it, and the others are figures. */
function CostTable({ columns, lines }: { columns: string[]; lines: string[][] }) {
  const [showsAll, setShowsAll] = useState(false);
  const kind = (index: number) => (index > 0 ? 'number' : undefined);
  return (
    <>
      <table className="table">
        <thead>
          <tr>
            {columns.map((column, index) => (
              <th key={column} className={kind(index)}>
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {lines.slice(0, showsAll ? undefined : FIRST_LINES).map((cells, line) => (
            <tr key={line}>
              {cells.map((cell, index) => (
                <td key={index} className={kind(index)}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {lines.length > FIRST_LINES && (
        <div>
          <Button small onClick={() => setShowsAll(!showsAll)}>
            {showsAll ? 'Show fewer' : `Show all ${lines.length}`}
          </Button>
        </div>
      )}
    </>
  );
}

const CostTables = memo(function CostTables({ costs: { byModel, byTool } }: Pick<Overview, 'costs'>) {
  return (
    <>
      <Section title="Cost by model">
        <CostTable
          columns={['Model', 'Replies', 'In', 'Out', 'Cost']}
          lines={byModel.map(({ model, requests, tokens, costUsd }) => [
            formatModel(model),
            formatCount(requests),
            formatTokens(promptSize(tokens)),
            formatTokens(tokens.output),
            formatMoney(costUsd),
          ])}
        />
      </Section>
      {byTool.length > 0 && (
        <Section title="Cost by tool">
          <p className="muted small">
            An estimate. A tool’s definition, calls and results are paid for in every request that carries
            them.
          </p>
          <CostTable
            columns={['Tool', 'Calls', 'Result tokens', 'Cost']}
            lines={byTool.map(({ tool, calls, resultTokens, costUsd }) => [
              tool,
              formatCount(calls),
              formatTokens(resultTokens),
              formatMoney(costUsd),
            ])}
          />
        </Section>
      )}
    </>
  );
});

interface Props {
  overview: Overview;
  onShow: (number: number) => void;
  onBack: () => void;
}

export function SummaryPanel({ overview: { source, notices, usage, costs, rows }, onShow, onBack }: Props) {
  const count = (passes: (row: RequestRow) => unknown) => formatCount(rows.filter(passes).length);
  const startedAtMs = rows[0]?.startedAtMs;
  return (
    <>
      <PanelHeading title="Summary" onBack={onBack}>
        {[startedAtMs && formatTime(startedAtMs / 1000), source.creator && `recorded by ${source.creator}`]
          .filter(Boolean)
          .join(' · ')}
      </PanelHeading>
      <div className="replay-body" tabIndex={0} role="group" aria-label="Figures">
        {notices.map((notice) => (
          <Notice key={notice} tone="attention">
            <NoticeText text={notice} />
          </Notice>
        ))}
        <Problems source={source} />
        <Figures
          figures={{
            'API-price equivalent': costs.byModel.length > 0 ? formatMoney(costs.totalUsd) : '–',
            Failed: count((row) => row.outcome === 'failed'),
            'Prompt changes': count((row) => row.hasPromptChange),
            'Cache misses': count((row) => row.cacheBreak),
          }}
        />
        {promptSize(usage) > 0 && (
          <>
            <Section title="Prompt tokens, request by request">
              <Growth rows={rows} onShow={onShow} />
              <ShareTable shares={cacheShares(usage)} />
            </Section>
            <CostTables costs={costs} />
          </>
        )}
      </div>
    </>
  );
}
