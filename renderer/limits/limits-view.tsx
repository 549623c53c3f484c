import './limits.css';
import { Gauge } from 'lucide-react';
import { formatPath } from '../../common/format.ts';
import type { Account, LimitWindow } from '../../common/accounts.ts';
import {
  accountKey,
  describeAge,
  type Forecast,
  forecast,
  formatSoon,
  hasReset,
  readWindowName,
  wholePercent,
  windowLabel,
} from '../../common/limits.ts';
import { formatDuration } from '../../common/queue.ts';
import { useApp } from '../shell/app-context.ts';
import { Badge } from '../ui/badge.tsx';
import { EmptyState, Loaded, Notice } from '../ui/states.tsx';
import { InstallLimits } from './install-limits.tsx';
import { LimitChart } from './limit-chart.tsx';
import { SessionShares } from './session-shares.tsx';
import { limitTone, useLimits, useStatusLines } from './use-limits.ts';

function Outlook({ window, ahead, now }: { window: LimitWindow; ahead: Forecast | null; now: number }) {
  if (window.usedPercent >= 100) return <Badge tone="danger">Limit reached</Badge>;
  if (ahead?.runsOutAt)
    return <Badge tone="attention">At this pace, runs out {formatSoon(ahead.runsOutAt, now)}</Badge>;
  return (
    ahead && <Badge tone="success">At this pace, {wholePercent(ahead.percentAtReset)}% by the reset</Badge>
  );
}

function WindowCard({ account, window, now }: { account: Account; window: LimitWindow; now: number }) {
  const [label, reset, ahead] = [
    windowLabel(window),
    formatSoon(window.resetsAt, now),
    forecast(window, now),
  ];
  const percent = wholePercent(window.usedPercent);
  if (hasReset(window, now))
    return (
      <article className="card limit-card" aria-label={label}>
        <h3>{label}</h3>
        <p className="muted">It reset at {reset}. The next reply brings a new reading.</p>
      </article>
    );
  return (
    <article className="card limit-card" data-tone={limitTone(window)} aria-label={label}>
      <header>
        <div className="cluster">
          <h3>{label}</h3>
          <span className="muted small push-right">{describeAge(window, now)}</span>
        </div>
        <div className="cluster limit-summary">
          <span>
            <span className="limit-figure number">{percent}%</span> <span className="muted">used</span>
          </span>
          <Outlook window={window} ahead={ahead} now={now} />
        </div>
        <p className="muted small">
          Resets {reset}, in {formatDuration(window.resetsAt - now)}
        </p>
      </header>
      <LimitChart window={window} ahead={ahead} now={now} label={`Use over time, now at ${percent}%`} />
      {!account.host && !readWindowName(window.name).model && (
        <SessionShares account={account} window={window} />
      )}
    </article>
  );
}

export function LimitsView() {
  const { query, now, nameAccount } = useLimits();
  const { home, agents } = useApp().status;
  const lines = useStatusLines();
  const unwrapped = lines.find(({ installed }) => !installed);
  const offer =
    unwrapped &&
    `${agents.find(({ id }) => id === unwrapped.agent)?.name} tells its limits only to its status line. Perch can read them there, and your own line stays as it is.`;
  const problems = lines.map(
    ({ home: folder, problem }) =>
      problem && (
        <Notice key={folder} tone="attention">
          {problem}
        </Notice>
      ),
  );

  const empty = (
    <>
      {problems}
      <EmptyState
        icon={Gauge}
        title="No limits read yet"
        action={
          <>
            <InstallLimits variant="primary" />
            <InstallLimits action="uninstall" />
          </>
        }
      >
        {offer ?? 'A subscription’s limits appear here with its next reply. An API key has none.'}
      </EmptyState>
    </>
  );

  const body = (accounts: Account[]) => (
    <div className="limits">
      <div className="limits-body">
        <h1 className="visually-hidden">Limits</h1>
        {problems}
        {offer && (
          <Notice tone="accent" action={<InstallLimits small />}>
            {offer}
          </Notice>
        )}
        {accounts.map((account) => (
          <section key={accountKey(account)} className="stack" aria-label={nameAccount(account)}>
            <h2 title={formatPath(account.home, home)}>{nameAccount(account)}</h2>
            <div className="limit-cards">
              {account.windows.map((window) => (
                <WindowCard key={window.name} account={account} window={window} now={now} />
              ))}
            </div>
          </section>
        ))}
        <footer>
          <p className="muted small">
            The percentages are the agents’ own. A session’s part is estimated from its cost at API prices,
            and takes in any use elsewhere, such as on the web.
          </p>
          <InstallLimits small action="uninstall" />
        </footer>
      </div>
    </div>
  );

  return <Loaded query={query}>{(accounts) => (accounts.length > 0 ? body(accounts) : empty)}</Loaded>;
}
