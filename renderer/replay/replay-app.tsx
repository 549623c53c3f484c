import { fileName } from '../../common/file-name.ts';
import './replay-app.css';
import { BookmarkPlus, CircleAlert, FileSearch, FolderOpen, GitCompareArrows, Share, X } from 'lucide-react';
import { type Ref, useEffect, useRef, useState } from 'react';
import type { PageRange } from '../../common/conversation.ts';
import type { ReplayTarget } from '../../common/library.ts';
import type { OpenReplay } from '../../common/requests/replay.ts';
import { ConversationList } from '../conversation/conversation-list.tsx';
import { Badge } from '../ui/badge.tsx';
import { bridge, call, usePush } from '../ui/bridge.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { FileDrop } from '../ui/file-drop.tsx';
import { Meter } from '../ui/meter.tsx';
import { EmptyState, Loaded } from '../ui/states.tsx';
import { toast } from '../ui/toast.tsx';
import { useQuery } from '../ui/use-query.ts';
import { CompareDialog } from './compare-dialog.tsx';
import { CompareView } from './compare-view.tsx';
import { ShareDialog } from './share-dialog.tsx';
import { StartScreen } from './start-screen.tsx';
import { TrafficView } from './traffic-view.tsx';

type Status =
  | { kind: 'loading'; share: number }
  | { kind: 'failed'; reason: string }
  | { kind: 'open'; replay: OpenReplay; isGrowing: boolean };

const loadTranscript = (range: PageRange) => call('replay.transcriptPage', range);
const replayTitle = (target: ReplayTarget) => ('path' in target && fileName(target.path)) || 'Replay';

/** Opens the target, or with null closes what is open. */
function useReplay(target: ReplayTarget | null): Status {
  const [known, setKnown] = useState<{ target: ReplayTarget | null; status: Status }>();
  const status: Status = known?.target === target ? known.status : { kind: 'loading', share: 0 };
  useEffect(() => {
    if (!target) return void bridge.call('replay.close', undefined);
    let isWanted = true;
    void bridge.call('replay.open', target).then((reply) => {
      if (!isWanted) return;
      setKnown({
        target,
        status: reply.ok
          ? { kind: 'open', replay: reply.value, isGrowing: false }
          : { kind: 'failed', reason: reply.error },
      });
    });
    return () => void (isWanted = false);
  }, [target]);
  usePush('replay.progress', ({ share }) =>
    setKnown((last) =>
      last?.target === target && last.status.kind !== 'loading'
        ? last
        : { target, status: { kind: 'loading', share } },
    ),
  );
  usePush('replay.changed', () => {
    if (status.kind === 'open') setKnown({ target, status: { ...status, isGrowing: true } });
  });
  return status;
}

function Traffic() {
  const query = useQuery('replay.overview', undefined, ['replay.changed']);
  return <Loaded query={query}>{(overview) => <TrafficView overview={overview} />}</Loaded>;
}

function Content({
  status,
  other,
  onChoose,
  onClose,
}: {
  status: Status;
  other: ReplayTarget | undefined;
  onChoose: () => void;
  onClose: () => void;
}) {
  if (status.kind === 'open') {
    if (status.replay.kind === 'transcript') return <ConversationList load={loadTranscript} />;
    return other ? <CompareView key={JSON.stringify(other)} other={other} /> : <Traffic />;
  }
  if (status.kind === 'failed') {
    return (
      <EmptyState
        icon={CircleAlert}
        title="This cannot be replayed"
        action={<Button onClick={onChoose}>Choose another file</Button>}
      >
        <span role="alert">{status.reason}</span>
      </EmptyState>
    );
  }
  const action = (
    <div className="replay-progress">
      <Meter share={status.share} label="Loaded" />
      <Button onClick={onClose}>Cancel</Button>
    </div>
  );
  return (
    <div className="state loading">
      <EmptyState icon={FileSearch} title="Reading the recording" action={action}>
        {Math.floor(status.share * 100)}%
      </EmptyState>
    </div>
  );
}

function FileChooser({ ref, onChoose }: { ref: Ref<HTMLInputElement>; onChoose: (path: string) => void }) {
  return (
    <input
      ref={ref}
      hidden
      type="file"
      accept=".har,.zhar,.zip,.gz,.jsonl"
      onChange={({ target: input }) => {
        if (input.files?.[0]) onChoose(bridge.pathOf(input.files[0]));
        input.value = '';
      }}
    />
  );
}

interface Shown {
  target: ReplayTarget | null;
  /** The run that it is compared with. */
  other?: ReplayTarget | undefined;
  dialog?: 'share' | 'compare';
}

export function ReplayApp({ initial }: { initial: Shown }) {
  const [{ target, other, dialog }, setShown] = useState(initial);
  const setTarget = (next: ReplayTarget | null, second?: ReplayTarget) =>
    setShown({ target: next, other: second });
  const setDialog = (next?: Shown['dialog']) => setShown((last) => ({ ...last, dialog: next }));
  const status = useReplay(target);
  const chooser = useRef<HTMLInputElement>(null);
  const otherChooser = useRef<HTMLInputElement>(null);
  const choose = () => chooser.current?.click();
  const open = target && status.kind === 'open' ? status : null;
  const name = open?.replay.name ?? (target && replayTitle(target));
  useEffect(() => void (document.title = name ? `${name} – Perch` : 'Perch Replay'), [name]);

  return (
    <div className="replay">
      <header className="replay-bar">
        <h1 className="truncate">{name ?? 'Recordings and replays'}</h1>
        {open?.isGrowing && <Badge tone="success">Live</Badge>}
        <span className="push-right" />
        {open?.replay.kind === 'traffic' && (
          <Button
            variant="quiet"
            icon={GitCompareArrows}
            onClick={() => (other ? setTarget(target) : setDialog('compare'))}
          >
            {other ? 'Stop comparing' : 'Compare…'}
          </Button>
        )}
        {open?.replay.kind === 'traffic' && !other && target && 'path' in target && (
          <Button
            variant="quiet"
            icon={BookmarkPlus}
            onClick={async () => toast(await call('replay.keep', undefined))}
          >
            Keep in history
          </Button>
        )}
        {open?.replay.kind === 'traffic' && !other && (
          <Button variant="quiet" icon={Share} onClick={() => setDialog('share')}>
            Share…
          </Button>
        )}
        <IconButton icon={FolderOpen} label="Open a file" onClick={choose} />
        {target && <IconButton icon={X} label="Close this replay" onClick={() => setTarget(null)} />}
        <FileChooser ref={chooser} onChoose={(path) => setTarget({ path })} />
        <FileChooser ref={otherChooser} onChoose={(path) => setTarget(target, { path })} />
      </header>
      <main className="panel">
        {target ? (
          <Content status={status} other={other} onChoose={choose} onClose={() => setTarget(null)} />
        ) : (
          <StartScreen onChoose={choose} onOpen={setTarget} />
        )}
      </main>
      {dialog === 'share' && <ShareDialog onClose={() => setDialog()} />}
      {dialog === 'compare' && target && (
        <CompareDialog
          open={target}
          onPick={(second) => setTarget(target, second)}
          onChooseFile={() => otherChooser.current?.click()}
          onClose={() => setDialog()}
        />
      )}
      <FileDrop
        label="Drop one file to replay, or two to compare"
        onDrop={(path, second) => setTarget({ path }, second ? { path: second } : undefined)}
      />
    </div>
  );
}
