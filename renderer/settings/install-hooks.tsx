import { useState } from 'react';
import { formatPath } from '../../common/format.ts';
import { useApp } from '../shell/app-context.ts';
import { call } from '../ui/bridge.ts';
import { Button } from '../ui/button.tsx';
import { DiffView } from '../ui/code.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Loaded } from '../ui/states.tsx';
import { toast } from '../ui/toast.tsx';
import { useQuery } from '../ui/use-query.ts';

export const useHooks = () => useQuery('hooks.status', undefined, ['hooks.changed', 'settings.changed']);

async function install(): Promise<void> {
  const statuses = await call('hooks.install', undefined);
  const problems = statuses.flatMap(({ state, problem }) => (state !== 'installed' && problem) || []);
  if (problems.length) throw new Error(problems.join(' '));
  toast('Hooks are installed.');
}

function InstallDialog({ onClose }: { onClose: () => void }) {
  const { home } = useApp().status;
  const preview = useQuery('hooks.preview', undefined);
  return (
    <Dialog
      wide
      title="Install Perch’s hooks"
      confirm={{ label: 'Install', disabled: !preview.data, run: install }}
      onClose={onClose}
    >
      <p>
        Each hook runs the same command in the background: it hands the event to Perch on this machine, or
        keeps it until Perch runs again. Your own settings stay as they are, and a backup is kept.
      </p>
      <Loaded query={preview}>
        {(files) =>
          files.map(
            ({ settingsFile, diff }) =>
              diff && (
                <DiffView
                  key={settingsFile}
                  title={formatPath(settingsFile, home)}
                  text={diff}
                  maxHeight={340}
                />
              ),
          )
        }
      </Loaded>
    </Dialog>
  );
}

/** Shows the change before it makes it. */
export function InstallHooks({
  label = 'Install hooks…',
  ...look
}: {
  label?: string;
  small?: boolean;
  variant?: 'primary';
}) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button {...look} onClick={() => setOpen(true)}>
        {label}
      </Button>
      {open && <InstallDialog onClose={() => setOpen(false)} />}
    </>
  );
}
