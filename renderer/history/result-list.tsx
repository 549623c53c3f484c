import { useVirtualizer } from '@tanstack/react-virtual';
import { type KeyboardEvent, type RefObject, useEffect } from 'react';
import { fileName } from '../../common/file-name.ts';
import { formatTime } from '../../common/format.ts';
import type { SavedReplay } from '../../common/library.ts';
import type { PastSession } from '../../common/requests/history.ts';
import { savedKind } from '../replay/saved-list.tsx';
import { useSessionReplays } from '../replay/session-replays.tsx';
import { sessionTitle } from './past-session.tsx';

interface Props {
  ref: RefObject<HTMLDivElement | null>;
  sessions: PastSession[];
  total: number;
  agentNames: ReadonlyMap<string, string>;
  selectedId: string | undefined;
  /** `open` is false while the arrow keys pass over a session. */
  onSelect: (session: PastSession, open: boolean) => void;
  onEndReached: () => void;
}

const PAGE_ROWS = 10;

function Result({
  session,
  agentName,
  replay,
}: {
  session: PastSession;
  agentName: string | undefined;
  replay: SavedReplay | undefined;
}) {
  const { projectPath, gitBranch, lastActivityAt, match } = session;
  const project = projectPath && fileName(projectPath);
  const facts = [
    agentName,
    project,
    gitBranch,
    replay && savedKind(replay),
    match && match.count > 1 && `${match.count} matches`,
  ];
  return (
    <>
      <strong className="truncate">{sessionTitle(session)}</strong>
      <span className="muted small number">{lastActivityAt !== null && formatTime(lastActivityAt)}</span>
      <span className="muted small truncate">{facts.filter(Boolean).join(' · ')}</span>
      {match && (
        <span className="history-excerpt small">
          {match.parts.map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part))}
        </span>
      )}
    </>
  );
}

export function ResultList({ ref, sessions, total, agentNames, selectedId, onSelect, onEndReached }: Props) {
  // oxlint-disable-next-line react/incompatible-library -- The React compiler is not used.
  const list = useVirtualizer({
    count: sessions.length,
    getScrollElement: () => ref.current,
    estimateSize: () => 56,
    overscan: 8,
    paddingStart: 6,
    paddingEnd: 6,
  });
  const findReplays = useSessionReplays();
  const rows = list.getVirtualItems();
  const selected = sessions.findIndex(({ id }) => id === selectedId);
  const wantsMore = sessions.length < total && rows.at(-1)?.index === sessions.length - 1;
  useEffect(() => {
    if (wantsMore) onEndReached();
  }, [wantsMore, onEndReached]);

  function press(event: KeyboardEvent): void {
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: PAGE_ROWS,
      PageUp: -PAGE_ROWS,
      Home: -Infinity,
      End: Infinity,
      Enter: 0,
    };
    const step = new Map(Object.entries(steps)).get(event.key);
    if (step === undefined) return;
    event.preventDefault();
    const index = Math.max(0, Math.min(sessions.length - 1, selected + step));
    const session = sessions[index];
    if (session) onSelect(session, event.key === 'Enter');
    list.scrollToIndex(index);
  }

  return (
    <div
      ref={ref}
      className="history-list"
      role="listbox"
      aria-label="Past sessions"
      aria-activedescendant={rows.some(({ index }) => index === selected) ? `past-${selected}` : undefined}
      tabIndex={0}
      onKeyDown={press}
    >
      <div style={{ height: list.getTotalSize() }}>
        {rows.map(({ index, start }) => {
          const session = sessions[index];
          return (
            session && (
              <div
                key={index}
                ref={list.measureElement}
                id={`past-${index}`}
                className="history-row"
                role="option"
                aria-selected={index === selected}
                aria-posinset={index + 1}
                aria-setsize={total}
                data-index={index}
                style={{ top: start }}
                onClick={() => onSelect(session, true)}
              >
                <Result
                  session={session}
                  agentName={agentNames.get(session.agent)}
                  replay={findReplays(session.id)[0]}
                />
              </div>
            )
          );
        })}
      </div>
    </div>
  );
}
