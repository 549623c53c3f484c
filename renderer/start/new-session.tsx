import './new-session.css';
import { FolderOpen, Plus } from 'lucide-react';
import { type KeyboardEvent, useId, useState } from 'react';
import { formatPath } from '../../common/format.ts';
import type { Session } from '../../common/session.ts';
import type { SessionStore } from '../sessions/session-store.ts';
import { useApp } from '../shell/app-context.ts';
import { keyFor, spellKey, useKey } from '../shell/keys.ts';
import { call, isDesktop } from '../ui/bridge.ts';
import { IconButton } from '../ui/button.tsx';
import { Segmented } from '../ui/choices.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Input } from '../ui/inputs.tsx';
import { Notice } from '../ui/states.tsx';
import { toast } from '../ui/toast.tsx';
import { useQuery } from '../ui/use-query.ts';

/** What is not set follows the latest session. */
interface Draft {
  folder?: string;
  agent?: string;
  worktree: string;
  prompt: string;
}

const EMPTY: Draft = { worktree: '', prompt: '' };

const startFolder = ({ worktree, repository, projectPath }: Session) =>
  (worktree && repository?.path) || projectPath;

/** Enter starts the session, as in any form. In the prompt it begins a new line, unless Ctrl or ⌘ is held. */
function submitOnEnter(event: KeyboardEvent<HTMLElement>): void {
  const { key, ctrlKey, metaKey, target, currentTarget, nativeEvent } = event;
  if (key !== 'Enter' || nativeEvent.isComposing) return;
  // In the folder's box, Enter takes a suggestion.
  if (!ctrlKey && !metaKey && !(target instanceof HTMLInputElement && !target.list)) return;
  event.preventDefault();
  currentTarget.closest('dialog')?.querySelector<HTMLElement>('[data-variant=primary]')?.click();
}

interface FormProps {
  store: SessionStore;
  draft: Draft;
  change: (change: Partial<Draft>) => void;
  onStarted: () => void;
  onClose: () => void;
}

function NewSessionDialog({ store, draft, change, onStarted, onClose }: FormProps) {
  const { status } = useApp();
  const id = useId();
  const startable = useQuery('sessions.startable', undefined).data;
  const agents = status.agents.filter((agent) => startable?.includes(agent.id));
  // The suggestions must not change under the user's hands.
  const [recent] = useState(() =>
    (store.get().data ?? [])
      .filter(({ host, scripted }) => !host && !scripted)
      .toSorted((a, b) => b.lastActivityAt - a.lastActivityAt),
  );
  const folders = [...new Set(recent.flatMap((session) => startFolder(session) ?? []))].map((folder) =>
    formatPath(folder, status.home),
  );
  const folder = draft.folder ?? folders[0] ?? '';
  const agent = (agents.find((one) => one.id === (draft.agent ?? recent[0]?.agent)) ?? agents[0])?.id;

  async function run(): Promise<void> {
    const worktree = draft.worktree.trim() || undefined;
    const started = await call('sessions.start', { folder, agent, worktree, prompt: draft.prompt });
    toast(`Starting ${started.agent} in ${started.place}.`);
    onStarted();
  }

  async function browse(): Promise<void> {
    const chosen = await call('desktop.chooseFolder', undefined);
    if (chosen) change({ folder: formatPath(chosen, status.home) });
  }

  return (
    <Dialog
      title="New session"
      confirm={{ label: 'Start', disabled: !agent || !folder.trim(), run }}
      onClose={onClose}
    >
      <div className="new-session" onKeyDown={submitOnEnter}>
        <label htmlFor={`${id}-folder`}>Folder</label>
        <div className="new-session-folder">
          <Input
            id={`${id}-folder`}
            list={`${id}-folders`}
            placeholder="~/code/project"
            value={folder}
            onFocus={({ target }) => target.select()}
            onChange={({ target }) => change({ folder: target.value })}
          />
          <datalist id={`${id}-folders`}>
            {folders.map((one) => (
              <option key={one} value={one} />
            ))}
          </datalist>
          {isDesktop && <IconButton icon={FolderOpen} label="Choose a folder" onClick={browse} />}
        </div>
        <span>Agent</span>
        {startable?.length === 0 ? (
          <Notice tone="attention">Perch found no agent’s command. Install one, and open this again.</Notice>
        ) : (
          <Segmented
            label="Agent"
            options={agents.map((one) => ({ value: one.id, label: one.name }))}
            value={agent ?? ''}
            onChange={(chosen) => change({ agent: chosen })}
          />
        )}
        <label htmlFor={`${id}-worktree`}>New worktree</label>
        <Input
          id={`${id}-worktree`}
          placeholder="None, or a branch name such as fix-login"
          value={draft.worktree}
          onChange={({ target }) => change({ worktree: target.value })}
        />
        <label htmlFor={`${id}-prompt`}>First prompt</label>
        <textarea
          id={`${id}-prompt`}
          className="input"
          rows={5}
          placeholder={`Optional. ${spellKey('Mod+Enter')} starts the session.`}
          value={draft.prompt}
          onChange={({ target }) => change({ prompt: target.value })}
        />
      </div>
    </Dialog>
  );
}

/** The button and the key that start a session. What was typed stays until one has been started. */
export function NewSession({ store }: { store: SessionStore }) {
  const [isOpen, setOpen] = useState(false);
  const [draft, setDraft] = useState(EMPTY);
  useKey('newSession', () => setOpen(true));
  return (
    <>
      <IconButton
        icon={Plus}
        label="New session"
        title={`New session (${keyFor('newSession')})`}
        onClick={() => setOpen(true)}
      />
      {isOpen && (
        <NewSessionDialog
          store={store}
          draft={draft}
          change={(change) => setDraft((before) => ({ ...before, ...change }))}
          onStarted={() => setDraft(EMPTY)}
          onClose={() => setOpen(false)}
        />
      )}
    </>
  );
}
