import { useEffect, useRef, useState } from 'react';
import { bridge, usePush } from '../ui/bridge.ts';
import { Meter } from '../ui/meter.tsx';
import { useQuery } from '../ui/use-query.ts';

const REFRESH_MS = 3000;
/** Anything smaller is done before a progress bar could be read. */
const SHOWN_FROM_BYTES = 20e6;

/** Keeps the history up to date while a view shows it. Returns whether it has caught up once. */
export function useFreshHistory(): boolean {
  const [caughtUp, setCaughtUp] = useState(false);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => {
    void bridge.call('history.refresh', undefined).then(() => setCaughtUp(true));
    return () => clearTimeout(timer.current);
  }, []);
  usePush('conversation.changed', () => {
    timer.current ??= setTimeout(() => {
      void bridge.call('history.refresh', undefined).then(() => (timer.current = undefined));
    }, REFRESH_MS);
  });
  return caughtUp;
}

export function IndexingProgress() {
  const progress = useQuery('history.progress', undefined, ['history.progress']).data;
  if (!progress || progress.totalBytes < SHOWN_FROM_BYTES) return null;
  const share = progress.doneBytes / progress.totalBytes;
  const label = progress.stage === 'usage' ? 'Counting usage' : 'Indexing for search';
  return (
    <div className="indexing muted small number">
      {label}
      <Meter share={share} label={label} />
      {Math.floor(share * 100)}%
    </div>
  );
}
