import { X } from 'lucide-react';
import { InstallHooks, useHooks } from '../settings/install-hooks.tsx';
import { call } from '../ui/bridge.ts';
import { IconButton } from '../ui/button.tsx';
import { Notice } from '../ui/states.tsx';
import { useApp } from './app-context.ts';

function RepairHooks() {
  const broken = useHooks().data?.some(({ state }) => state === 'missing' || state === 'outdated');
  return broken && <InstallHooks small label="Repair…" />;
}

export function Warnings() {
  const { warnings } = useApp().status;
  if (warnings.length === 0) return null;
  return (
    <div className="app-warnings">
      {warnings.map(({ key, message }) => (
        <Notice
          key={key}
          tone="attention"
          action={
            <>
              {key === 'hooks' && <RepairHooks />}
              <IconButton
                small
                icon={X}
                label="Dismiss warning"
                onClick={() => call('app.dismissWarning', { key })}
              />
            </>
          }
        >
          {message}
        </Notice>
      ))}
    </div>
  );
}
