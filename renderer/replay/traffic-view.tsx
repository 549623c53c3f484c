import './traffic-view.css';
import {
  Bot,
  ChartNoAxesColumn,
  Layers,
  MessageSquare,
  Radio,
  SearchX,
  SquareTerminal,
  Split,
  Unplug,
} from 'lucide-react';
import { memo, useMemo, useState } from 'react';
import { formatCount } from '../../common/format.ts';
import { formatSubtotal } from '../../common/replay-costs.ts';
import { type Branch, type Overview, OWN_CREATOR, type RequestRow } from '../../common/replay.ts';
import { plural } from '../../common/text.ts';
import { Button } from '../ui/button.tsx';
import { SearchInput, Select } from '../ui/inputs.tsx';
import { EmptyState, Notice } from '../ui/states.tsx';
import { useQuery } from '../ui/use-query.ts';
import { ChoiceList } from './choice-list.tsx';
import { NoticeText } from './panel.tsx';
import { RequestPanel } from './request-panel.tsx';
import { Problems, SummaryPanel } from './summary-panel.tsx';
import { Timeline } from './timeline.tsx';
import { usePanes } from './use-panes.ts';

const ICONS = { all: Layers, session: SquareTerminal, main: MessageSquare, subagent: Bot, side: Split };

const FILTERS: Record<string, (row: RequestRow) => unknown> = {
  'Any request': () => true,
  'Prompt changed': (row) => row.hasPromptChange,
  'Setting changed': (row) => row.settingChanges.length,
  Compacted: (row) => row.relation === 'compacted',
  'Cache missed': (row) => row.cacheBreak,
  'Called a tool': (row) => row.toolCalls.length,
  Failed: (row) => row.outcome === 'failed',
};

/** The fixed filters, then one for each model and each tool that was called. */
function filtersFor({ costs }: Overview): Map<string, (row: RequestRow) => unknown> {
  return new Map([
    ...Object.entries(FILTERS),
    ...costs.byModel.map(
      ({ model }) => [`Model: ${model}`, (row: RequestRow) => row.model === model] as const,
    ),
    ...costs.byTool
      .filter(({ calls }) => calls > 0)
      .map(({ tool }) => [`Tool: ${tool}`, (row: RequestRow) => row.toolCalls.includes(tool)] as const),
  ]);
}

function BranchLine({ branch }: { branch: Branch }) {
  const { kind, level, title, requests } = branch;
  const Icon = ICONS[kind];
  return (
    <div
      className="replay-branch"
      title={`${title} · ${plural(requests, 'request')}`}
      style={{ paddingLeft: Math.min(level - 1, 5) * 12 }}
    >
      <Icon />
      <span className="truncate">{title}</span>
      <span className="muted small number push-right">{formatSubtotal(branch)}</span>
    </div>
  );
}

function NoTraffic({ overview: { source, notices } }: { overview: Overview }) {
  if (source.creator === OWN_CREATOR && source.problems.length === 0 && !source.isCutOff) {
    return (
      <EmptyState icon={Radio} title="No requests yet">
        While the recorder runs, each one appears here as soon as it is answered.
      </EmptyState>
    );
  }
  return (
    <div className="replay-body">
      <Problems source={source} />
      <EmptyState icon={Unplug} title="Nothing to replay">
        <NoticeText text={notices.join(' ')} />
      </EmptyState>
    </div>
  );
}

export function TrafficView({ overview }: { overview: Overview }) {
  const [branchKey, setBranchKey] = useState('all');
  const [filter, setFilter] = useState('Any request');
  const [text, setText] = useState('');
  const [number, setNumber] = useState<number | null>(null);
  const { frame, pane, setPane } = usePanes();

  const { branches } = overview;
  const filters = useMemo(() => filtersFor(overview), [overview]);
  const branchIndex = Math.max(
    0,
    branches.findIndex(({ key }) => key === branchKey),
  );
  const branch = branches[branchIndex];
  const search = useQuery('replay.search', { text: text.trim() }, ['replay.changed']);
  // Until the first answer, the empty list of the empty search would read as "nothing found".
  const found = text.trim() && (!search.loading || search.data?.length) ? search.data : undefined;
  const hits = useMemo(() => found && new Map(found.map((hit) => [hit.number, hit])), [found]);
  const rows = useMemo(() => {
    const ids = new Set(branch?.conversationIds);
    const passes = filters.get(filter) ?? (() => true);
    return overview.rows.filter(
      (row) => ids.has(row.conversationId) && passes(row) && (hits?.has(row.number) ?? true),
    );
  }, [overview, branch, filters, filter, hits]);

  if (overview.rows.length === 0 || !branch) return <NoTraffic overview={overview} />;

  function show(chosen: number | null): void {
    setNumber(chosen);
    setPane('detail');
  }
  function chooseBranch(key: string): void {
    setBranchKey(key);
    setNumber(null);
  }
  function clear(): void {
    setText('');
    setFilter('Any request');
    setBranchKey('all');
  }
  const isIncomplete = overview.notices.length + overview.source.problems.length > 0;

  return (
    <div ref={frame} className="replay-traffic" data-pane={pane}>
      <nav className="replay-tree" aria-label="Conversations">
        <ChoiceList
          label="Sessions and conversations"
          items={branches}
          rowHeight={30}
          chosen={branchIndex}
          onChoose={({ key }) => chooseBranch(key)}
          treeLevel={({ level }) => level}
        >
          {(one) => <BranchLine branch={one} />}
        </ChoiceList>
      </nav>
      <section className="replay-timeline" aria-label="Timeline">
        <div className="toolbar">
          <SearchInput label="Search" maxLength={1000} value={text} onChange={setText} />
          <Select aria-label="Filter" value={filter} onChange={(event) => setFilter(event.target.value)}>
            {[...filters.keys()].map((name) => (
              <option key={name}>{name}</option>
            ))}
          </Select>
          <BranchSelect branches={branches} value={branchKey} onChange={chooseBranch} />
        </div>
        {rows.length > 0 ? (
          <Timeline
            overview={overview}
            rows={rows}
            hits={hits}
            number={number}
            onChoose={setNumber}
            onActivate={() => setPane('detail')}
          />
        ) : (
          <EmptyState
            icon={SearchX}
            title="No request matches"
            action={<Button onClick={clear}>Show all</Button>}
          />
        )}
        {isIncomplete && (
          <Notice tone="attention">Not everything could be loaded. The summary says what.</Notice>
        )}
        <footer>
          <span className="muted small number" role="status">
            {rows.length < overview.rows.length && `${formatCount(rows.length)} of `}
            {formatCount(overview.rows.length)} {overview.rows.length === 1 ? 'request' : 'requests'}
          </span>
          <Button small variant="quiet" icon={ChartNoAxesColumn} onClick={() => show(null)}>
            Summary
          </Button>
        </footer>
      </section>
      <section className="replay-detail" aria-label={number === null ? 'Summary' : 'Request'}>
        {number === null ? (
          <SummaryPanel
            overview={overview}
            branch={branch}
            onShow={show}
            onChooseBranch={chooseBranch}
            onBack={() => setPane('timeline')}
          />
        ) : (
          <RequestPanel number={number} rows={overview.rows} onBack={() => setPane('timeline')} />
        )}
      </section>
    </div>
  );
}

/** Stands in for the tree in a window that has no room for it. */
const BranchSelect = memo(function BranchSelect(props: {
  branches: Branch[];
  value: string;
  onChange: (key: string) => void;
}) {
  return (
    <Select
      className="replay-branch-select"
      aria-label="Conversation"
      value={props.value}
      onChange={(event) => props.onChange(event.target.value)}
    >
      {props.branches.map(({ key, level, title }) => (
        <option key={key} value={key}>
          {'\u2003'.repeat(level - 1) + title}
        </option>
      ))}
    </Select>
  );
});
