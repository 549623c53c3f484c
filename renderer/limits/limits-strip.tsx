import './limits-strip.css';
import {
  accountKey,
  describeWindow,
  formatSoon,
  openWindows,
  wholePercent,
  windowLabel,
} from '../../common/limits.ts';
import { useApp } from '../shell/app-context.ts';
import { Meter } from '../ui/meter.tsx';
import { limitTone, useLimits } from './use-limits.ts';

/** Each account's two fullest windows at a glance. It leads to the Limits view, and is absent without readings. */
export function LimitsStrip() {
  const { navigate } = useApp();
  const { query, now, nameAccount } = useLimits();
  const accounts = query.data?.filter((account) => openWindows(account, now).length > 0) ?? [];
  if (accounts.length === 0) return null;
  return (
    <button type="button" className="limits-strip small" onClick={() => navigate({ view: 'limits' })}>
      {accounts.map((account) => {
        const open = openWindows(account, now);
        const fullest = open.toSorted((a, b) => b.usedPercent - a.usedPercent).slice(0, 2);
        return (
          <span key={accountKey(account)} className="limits-strip-account">
            <span className="truncate">{nameAccount(account)}</span>
            {open
              .filter((window) => fullest.includes(window))
              .map((window) => (
                <span key={window.name} className="limits-strip-window" title={describeWindow(window, now)}>
                  <span className="muted truncate">{windowLabel(window)}</span>
                  <Meter
                    share={window.usedPercent / 100}
                    tone={limitTone(window)}
                    label={windowLabel(window)}
                  />
                  <span className="number">{wholePercent(window.usedPercent)}%</span>
                  <span className="muted number limits-strip-reset">
                    until {formatSoon(window.resetsAt, now)}
                  </span>
                </span>
              ))}
          </span>
        );
      })}
    </button>
  );
}
