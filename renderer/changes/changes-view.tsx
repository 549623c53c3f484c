import './changes.css';
import { useQuery } from '@tanstack/react-query';
import { delay } from 'es-toolkit';
import { FileCheck, FolderX, GitBranch, RefreshCw, Users } from 'lucide-react';
import { type Ref, useEffect, useRef, useState, useSyncExternalStore } from 'react';
import { countChanges } from '../../common/diff-lines.ts';
import type { ChangedFile, Changes } from '../../common/changes.ts';
import type { Session } from '../../common/session.ts';
import { oneLine, plural } from '../../common/text.ts';
import { keyFor, pressedKey, useKeys } from '../shell/keys.ts';
import { call } from '../ui/bridge.ts';
import { IconButton } from '../ui/button.tsx';
import { Segmented } from '../ui/choices.tsx';
import { EmptyState, ErrorState, Loading } from '../ui/states.tsx';
import { createStore } from '../ui/store.ts';
import { queries } from '../ui/use-query.ts';
import type { Cursor } from './diff-lines.tsx';
import { useDraft } from './drafts.ts';
import { FileDiff, PASSING_MS } from './file-diff.tsx';
import { FileList } from './file-list.tsx';
import { firstFewNames } from './overlap-notice.tsx';
import { fileCount, LineCounts } from './row-marks.tsx';

const LAYOUTS = [
  { value: 'unified', label: 'Unified' },
  { value: 'split', label: 'Split' },
];
const STEPS: Record<string, number> = {
  ArrowDown: 1,
  j: 1,
  ArrowUp: -1,
  k: -1,
  PageDown: 20,
  PageUp: -20,
  End: Infinity,
  Home: -Infinity,
};

const layout = createStore(localStorage.getItem('diffLayout') ?? 'unified');
layout.subscribe(() => localStorage.setItem('diffLayout', layout.get()));

function branchWords({ branch: { hasCommits, unpushed }, uncommitted }: Changes): string {
  if (!hasCommits) return 'no commits yet';
  const unpushedWords = unpushed ? `${plural(unpushed, 'commit')} not pushed` : 'all commits pushed';
  const words = [unpushed === null ? 'no remote' : unpushedWords];
  if (uncommitted > 0) words.push(`${fileCount(uncommitted)} not committed`);
  return words.join(' · ');
}

function Caveat({ session }: { session: Session }) {
  const sharers = session.overlaps.filter(({ sharesTree }) => sharesTree).map(({ name }) => `“${name}”`);
  if (session.lifecycle !== 'active')
    return (
      <p className="changes-caveat">This session has ended. What has changed since then shows here too.</p>
    );
  if (sharers.length === 0) return null;
  return (
    <p className="changes-caveat">
      <Users />
      <span>
        It shares this working tree with <bdi>{firstFewNames(sharers)}</bdi>, whose changes show here too.
      </span>
    </p>
  );
}

interface ReviewProps {
  session: Session;
  changes: Changes;
  cursor: Ref<Cursor>;
  onRefresh: () => unknown;
  onLeave: () => void;
}

function Review({ session, changes, cursor, onRefresh, onLeave }: ReviewProps) {
  const { files, tree, folder, branch } = changes;
  const shownAs = useSyncExternalStore(layout.subscribe, layout.get);
  const { comments } = useDraft(session.id);
  const [path, setPath] = useState<string>();
  const selected = Math.max(
    0,
    files.findIndex((each) => each.path === path),
  );
  const file = files[selected];
  const nameFor = (each: ChangedFile) =>
    each.path.startsWith(folder) ? each.path.slice(folder.length) : `${tree}/${each.path}`;

  function select(index: number): void {
    if (!files[index]) return;
    // The lines that may have the focus are about to go.
    if (document.activeElement?.closest('.file-diff')) onLeave();
    setPath(files[index].path);
  }

  useKeys({
    nextFile: () => select(selected + 1),
    previousFile: () => select(selected - 1),
    diffLayout: () => layout.set(shownAs === 'split' ? 'unified' : 'split'),
  });

  return (
    <>
      <div className="changes-bar">
        <GitBranch />
        <span className="truncate">
          <bdi>{branch.name === null ? 'No branch' : oneLine(branch.name)}</bdi>
          <span className="muted"> · {branchWords(changes)}</span>
        </span>
        {file && (
          <>
            <span className="muted number">
              {fileCount(files.length)} <LineCounts {...countChanges(files)} />
            </span>
            <Segmented label="Layout" options={LAYOUTS} value={shownAs} onChange={layout.set} />
          </>
        )}
        <IconButton small icon={RefreshCw} label={`Look again (${keyFor('refresh')})`} onClick={onRefresh} />
      </div>
      <Caveat session={session} />
      {file ? (
        <div className="changes-panes">
          <FileList
            files={files}
            selected={selected}
            onSelect={select}
            hasComments={(each) => comments.some((comment) => comment.file === nameFor(each))}
            clashing={new Set(session.overlaps.flatMap((overlap) => overlap.files))}
          />
          <FileDiff
            key={file.path}
            ref={cursor}
            changed={file}
            file={nameFor(file)}
            sessionId={session.id}
            isSplit={shownAs === 'split' && file.status !== 'added' && file.status !== 'deleted'}
            onLeave={onLeave}
          />
        </div>
      ) : (
        <EmptyState icon={FileCheck} title="No changes">
          Its working tree is as it was when the session began.
        </EmptyState>
      )}
    </>
  );
}

/** What has changed in a session's working tree since it began. */
export function ChangesView({ session }: { session: Session }) {
  const { id, status } = session;
  const view = useRef<HTMLDivElement>(null);
  const cursor = useRef<Cursor>(null);
  const { data, error } = useQuery({
    queryKey: ['changes', id],
    queryFn: ({ signal }) => delay(PASSING_MS, { signal }).then(() => call('changes.list', { id })),
  });
  const refresh = () => queries.invalidateQueries({ queryKey: ['changes', id] });
  useKeys({ refresh });
  // Lines that move while they are being read are a nuisance, so the view is renewed only when the session stops.
  const stoppedAt = status === 'working' ? null : session.stateSince;
  useEffect(() => {
    if (stoppedAt !== null)
      void queries.invalidateQueries({ queryKey: ['changes', id] }, { cancelRefetch: false });
  }, [id, stoppedAt]);

  // The tab's panel has the focus, and keeps it from one file to the next. Its keys come before the list's.
  const panel = () => view.current?.closest<HTMLElement>('[role=tabpanel]');
  useEffect(() => {
    function moveCursor(event: KeyboardEvent): void {
      const step = STEPS[pressedKey(event) ?? ''];
      const isInFiles = event.target instanceof Element && event.target.closest('.changed-files, .segmented');
      if (!step || !cursor.current || isInFiles) return;
      event.preventDefault();
      cursor.current.step(step);
    }
    const element = panel();
    element?.addEventListener('keydown', moveCursor);
    return () => element?.removeEventListener('keydown', moveCursor);
  }, []);

  function body() {
    if (error)
      return <ErrorState title="The changes cannot be read" message={error.message} onRetry={refresh} />;
    if (data === undefined) return <Loading />;
    if (data === null)
      return (
        <EmptyState icon={FolderX} title="Not in a git repository">
          Perch uses git to tell what has changed. “Tokens and files” lists the files that the agent edited.
        </EmptyState>
      );
    const leave = () => panel()?.focus();
    return <Review session={session} changes={data} cursor={cursor} onRefresh={refresh} onLeave={leave} />;
  }

  return (
    <div ref={view} className="changes">
      {body()}
    </div>
  );
}
