import { sumBy } from 'es-toolkit';
import type { Account, LimitWindow } from '../../common/accounts.ts';
import { windowStart } from '../../common/limits.ts';
import { oneLine, plural } from '../../common/text.ts';
import { Badge } from '../ui/badge.tsx';
import { useQuery } from '../ui/use-query.ts';

const NAMED_SESSIONS = 5;

/** Which sessions have used a window, each as its estimated part of the limit. */
export function SessionShares({
  account: { agent, home },
  window,
}: {
  account: Account;
  window: LimitWindow;
}) {
  const { data, error } = useQuery('limits.shares', { agent, home, since: windowStart(window) }, [
    'history.changed',
  ]);
  const [named = [], rest = []] = [
    data?.sessions.slice(0, NAMED_SESSIONS),
    data?.sessions.slice(NAMED_SESSIONS),
  ];
  const rows = [
    ...named.map(({ id, title, project, share }) => ({
      id,
      name: oneLine(title ?? id),
      folder: oneLine(project),
      share,
    })),
    ...(rest.length > 0
      ? [
          {
            id: '',
            name: plural(rest.length, 'other session'),
            folder: '',
            share: sumBy(rest, ({ share }) => share),
          },
        ]
      : []),
  ].map((row, index) => ({
    ...row,
    percent: row.share * window.usedPercent,
    background: `var(--chart-${index + 1})`,
  }));

  return (
    <section className="limit-shares">
      <div className="cluster">
        <h4 className="section-title">Used by</h4>
        <Badge
          title={`Each session’s share of the ${data?.basis ?? 'cost'} within this window, on this machine`}
        >
          Estimate
        </Badge>
      </div>
      {rows.length === 0 && (
        <p className="muted small">{error ?? (data && 'No session on this machine has used it.')}</p>
      )}
      {rows.length > 0 && (
        <div className="limit-stack">
          {rows.map(({ id, percent, background }) => (
            <span key={id} style={{ width: `${percent}%`, background }} />
          ))}
        </div>
      )}
      <ul>
        {rows.map(({ id, name, folder, percent, background }) => (
          <li key={id}>
            <i style={{ background }} />
            <span className="truncate" title={name}>
              {name}
            </span>
            <span className="muted small truncate limit-folder">{folder}</span>
            <span className="number push-right">{percent < 1 ? '<1' : `≈ ${Math.round(percent)}`}%</span>
          </li>
        ))}
      </ul>
    </section>
  );
}
