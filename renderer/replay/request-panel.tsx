import './request-panel.css';
import { type ComponentType, useState } from 'react';
import { formatModel } from '../../common/format.ts';
import type { RequestDetail, RequestRow } from '../../common/replay.ts';
import { isDesktop } from '../ui/bridge.ts';
import { Tabs } from '../ui/choices.tsx';
import { Loaded } from '../ui/states.tsx';
import { useQuery } from '../ui/use-query.ts';
import { CompareTab } from './compare-tab.tsx';
import { PanelHeading } from './panel.tsx';
import { PromptTab } from './prompt-tab.tsx';
import { RawTab } from './raw-tab.tsx';
import { TokensTab } from './tokens-tab.tsx';
import { TurnTab } from './turn-tab.tsx';

const TABS = { Turn: TurnTab, Prompt: PromptTab, Tokens: TokensTab, Compare: CompareTab, Raw: RawTab };
/** A shared page holds its answers ready, and cannot hold one for every pair of requests. */
const OPTIONS = (['Turn', 'Prompt', 'Tokens', 'Compare', 'Raw'] as const)
  .filter((name) => isDesktop || name !== 'Compare')
  .map((value) => ({ value, label: value }));

function requestSummary({ row: { model, durationMs }, stopReason }: RequestDetail): string {
  const duration =
    durationMs !== null &&
    (durationMs < 1000 ? `${Math.round(durationMs)} ms` : `${(durationMs / 1000).toFixed(1)} s`);
  return [model && formatModel(model), duration, stopReason].filter(Boolean).join(' · ');
}

export function RequestPanel({
  number,
  rows,
  onBack,
}: {
  number: number;
  rows: RequestRow[];
  onBack: () => void;
}) {
  const [tab, setTab] = useState<keyof typeof TABS>('Turn');
  const query = useQuery('replay.request', { number }, ['replay.changed']);
  const Tab: ComponentType<{ detail: RequestDetail; rows: RequestRow[] }> = TABS[tab];
  return (
    <>
      <PanelHeading title={`Request ${query.data?.row.number ?? number}`} onBack={onBack}>
        {query.data && requestSummary(query.data)}
      </PanelHeading>
      <Tabs label="Views of the request" options={OPTIONS} value={tab} onChange={setTab} />
      <Loaded query={query}>
        {(detail) => (
          <div
            key={`${detail.row.number} ${tab}`}
            className="replay-body"
            role="tabpanel"
            aria-label={tab}
            tabIndex={0}
          >
            <Tab detail={detail} rows={rows} />
          </div>
        )}
      </Loaded>
    </>
  );
}
