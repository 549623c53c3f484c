import {
  AlarmClock,
  AlarmClockOff,
  Bell,
  BellOff,
  Copy,
  Ellipsis,
  Mail,
  MailOpen,
  Pencil,
  Pin,
  PinOff,
  Power,
  SquareTerminal,
  X,
} from 'lucide-react';
import { useState } from 'react';
import { isWaiting, sessionName } from '../../common/queue.ts';
import type { Session } from '../../common/session.ts';
import { ReplayButton } from '../replay/session-replays.tsx';
import { useApp } from '../shell/app-context.ts';
import { keyFor, type KeyName, useKeys } from '../shell/keys.ts';
import { call } from '../ui/bridge.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Menu, type MenuEntry } from '../ui/menu.tsx';
import { canJump, confirmDismiss, confirmResume, copyResumeCommand, mark } from './actions.ts';
import { RenameDialog, SnoozeDialog } from './mark-dialogs.tsx';

function StopDialog({ session, onClose }: { session: Session; onClose: () => void }) {
  const run = () => call('sessions.stop', { id: session.id });
  return (
    <Dialog
      title="Stop this session?"
      confirm={{ label: 'Stop session', danger: true, run }}
      onClose={onClose}
    >
      <p>
        This ends the agent in{' '}
        <strong>
          <bdi>{sessionName(session)}</bdi>
        </strong>{' '}
        (process {session.pid}) and whatever it is doing. The conversation is kept.
      </p>
    </Dialog>
  );
}

type Action = Omit<MenuEntry, 'hint'> & { name: KeyName };
const action = (name: KeyName, icon: Action['icon'], label: string, run: Action['run']): Action => ({
  name,
  icon,
  label,
  run,
});

interface Props {
  session: Session;
  onJump: (id: string) => Promise<void>;
  /** The user has marked it as unread, so it must not become seen by staying open. */
  onUnread: () => void;
}

/** Everything that can be done to one session, as a menu and as keys. */
export function SessionActions({ session, onJump, onUnread }: Props) {
  const { settings, updateSettings } = useApp();
  const [asking, ask] = useState<'snooze' | 'rename' | 'stop' | null>(null);
  const { id, projectPath, lifecycle, host, pid, pinned, muted } = session;
  const otherMuted = settings.mutedProjects.filter((path) => path !== projectPath);
  const isProjectMuted = otherMuted.length < settings.mutedProjects.length;
  const isLiveHere = !host && lifecycle === 'active';

  function markUnread(): Promise<void> {
    onUnread();
    return mark(session, { seen: false });
  }

  const actions = [
    session.attention === 'unread' &&
      action('seen', MailOpen, 'Mark as seen', () => mark(session, { seen: true })),
    session.seen && action('seen', Mail, 'Mark as unread', markUnread),
    (isWaiting(session) || session.seen) && action('snooze', AlarmClock, 'Snooze…', () => ask('snooze')),
    session.snoozedUntil !== null &&
      action('snooze', AlarmClockOff, 'End the snooze', () => mark(session, { snoozedUntil: null })),
    lifecycle === 'active' &&
      action('pin', pinned ? PinOff : Pin, pinned ? 'Unpin' : 'Pin', () =>
        mark(session, { pinned: !pinned }),
      ),
    action('rename', Pencil, 'Rename…', () => ask('rename')),
    action('mute', muted ? Bell : BellOff, `${muted ? 'Unmute' : 'Mute'} this session`, () =>
      mark(session, { muted: !muted }),
    ),
    projectPath !== null &&
      action(
        'muteProject',
        isProjectMuted ? Bell : BellOff,
        `${isProjectMuted ? 'Unmute' : 'Mute'} this project`,
        () => updateSettings({ mutedProjects: isProjectMuted ? otherMuted : [...otherMuted, projectPath] }),
      ),
    !host &&
      lifecycle !== 'active' &&
      action('copyCommand', Copy, 'Copy resume command', () => copyResumeCommand(session)),
    isLiveHere && pid !== null && action('stop', Power, 'Stop session…', () => ask('stop')),
    (lifecycle === 'resumable' || (isLiveHere && pid === null)) &&
      action('stop', X, 'Remove from the list…', () => confirmDismiss([id])),
  ].filter((each) => each !== false);
  useKeys({
    ...Object.fromEntries(actions.map(({ name, run }) => [name, run])),
    resume: lifecycle === 'resumable' && (() => confirmResume([id])),
  });

  const dialog = { session, onClose: () => ask(null) };
  return (
    <div className="detail-actions">
      {!host && <ReplayButton sessionId={id} />}
      {canJump(session) && (
        <Button icon={SquareTerminal} title="Jump to its terminal (Enter)" onClick={() => onJump(id)}>
          Jump
        </Button>
      )}
      <Menu
        label="Actions"
        icon={Ellipsis}
        entries={actions.map((each) => ({ ...each, hint: keyFor(each.name) }))}
      />
      {asking === 'snooze' && <SnoozeDialog {...dialog} />}
      {asking === 'rename' && <RenameDialog {...dialog} />}
      {asking === 'stop' && <StopDialog {...dialog} />}
    </div>
  );
}
