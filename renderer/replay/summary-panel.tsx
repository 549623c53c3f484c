import { useMemo } from 'react';
import { formatCount, formatTime } from '../../common/format.ts';
import { formatSubtotal, promptSize } from '../../common/replay-costs.ts';
import type { Branch, Overview, RequestRow, Source } from '../../common/replay.ts';
import { Loaded, Notice } from '../ui/states.tsx';
import { useQuery } from '../ui/use-query.ts';
import { Breakdowns, type BreakdownsProps } from './breakdowns.tsx';
import { Figures, NoticeText, PanelHeading, Section } from './panel.tsx';
import { cacheShares, ShareBar, ShareTable } from './shares.tsx';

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
  const largestRequest = (some: RequestRow[]) =>
    some.reduce((a, b) => (promptSize(b.tokens) > promptSize(a.tokens) ? b : a));
  const bars = Array.from({ length: Math.ceil(rows.length / stretch) }, (_, at) =>
    largestRequest(rows.slice(at * stretch, (at + 1) * stretch)),
  );
  const peak = promptSize(largestRequest(bars).tokens);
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

function BranchBreakdowns({ branch, ...rest }: Omit<BreakdownsProps, 'costs'> & { branch: string }) {
  const query = useQuery('replay.costs', { branch }, ['replay.changed']);
  return <Loaded query={query}>{(costs) => <Breakdowns costs={costs} {...rest} />}</Loaded>;
}

interface Props extends Pick<BreakdownsProps, 'onShow' | 'onChooseBranch'> {
  overview: Overview;
  branch: Branch;
  onBack: () => void;
}

export function SummaryPanel({ overview, branch, onBack, ...actions }: Props) {
  const { source, notices, costs, branches } = overview;
  const rows = useMemo(() => {
    const ids = new Set(branch.conversationIds);
    return overview.rows.filter(({ conversationId }) => ids.has(conversationId));
  }, [overview, branch]);
  const count = (passes: (row: RequestRow) => unknown) => formatCount(rows.filter(passes).length);
  const startedAtMs = rows[0]?.startedAtMs;
  const isWhole = branch.kind === 'all';
  const origin = isWhole ? source.creator && `recorded by ${source.creator}` : branch.title;
  return (
    <>
      <PanelHeading title="Summary" onBack={onBack}>
        {[startedAtMs && formatTime(startedAtMs / 1000), origin].filter(Boolean).join(' · ')}
      </PanelHeading>
      <div key={branch.key} className="replay-body" tabIndex={0} role="group" aria-label="Figures">
        {notices.map((notice) => (
          <Notice key={notice} tone="attention">
            <NoticeText text={notice} />
          </Notice>
        ))}
        <Problems source={source} />
        <Figures
          figures={{
            'API-price equivalent': formatSubtotal(branch),
            Requests: formatCount(rows.length),
            Failed: count((row) => row.outcome === 'failed'),
            'Prompt changes': count((row) => row.hasPromptChange),
            'Cache misses': count((row) => row.cacheBreak),
          }}
        />
        {promptSize(branch.tokens) > 0 && (
          <>
            {isWhole ? (
              <Breakdowns costs={costs} branches={branches} {...actions} />
            ) : (
              <BranchBreakdowns branch={branch.key} branches={branches} {...actions} />
            )}
            <Section title="Prompt tokens, request by request">
              <Growth rows={rows} onShow={actions.onShow} />
              <ShareTable shares={cacheShares(branch.tokens)} />
            </Section>
          </>
        )}
      </div>
    </>
  );
}
