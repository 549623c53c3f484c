import './sessions-view.css';
import { Coffee, MousePointerClick, SearchX } from 'lucide-react';
import { useCallback, useEffect, useRef, useState, useSyncExternalStore } from 'react';
import { inGroup, waitingSessions } from '../../common/queue.ts';
import type { Destination } from '../../common/requests/desktop.ts';
import type { Session } from '../../common/session.ts';
import { plural } from '../../common/text.ts';
import { focusReply } from '../changes/reply-box.tsx';
import { LimitsStrip } from '../limits/limits-strip.tsx';
import { keyFor, useKeys } from '../shell/keys.ts';
import { call } from '../ui/bridge.ts';
import { Button } from '../ui/button.tsx';
import { ErrorBoundary } from '../ui/error-boundary.tsx';
import { EmptyState, ErrorState, Loading } from '../ui/states.tsx';
import { createStore } from '../ui/store.ts';
import { toast, toastError } from '../ui/toast.tsx';
import { useKeyDown } from '../ui/use-key-down.ts';
import { confirmDismiss, confirmResume, mark, markAllSeen, undo } from './actions.ts';
import { FirstRun } from './first-run.tsx';
import { HooksOffer, UnreachableHosts } from './list-notices.tsx';
import { ListToolbar, useListOptions } from './list-toolbar.tsx';
import { filterSessions, toSections } from './sections.ts';
import { SessionDetail, type Tab } from './session-detail.tsx';
import { SessionList } from './session-list.tsx';
import type { SessionStore } from './session-store.ts';
import { useHeldPlace, useSeenOnceRead } from './use-reading.ts';

export function SessionsView({ store, destination }: { store: SessionStore; destination: Destination }) {
  const { data, error, reload } = useSyncExternalStore(store.subscribe, store.get);
  if (!data) return error ? <ErrorState message={error} onRetry={reload} /> : <Loading />;
  return data.length ? <Sessions sessions={data} destination={destination} /> : <FirstRun />;
}

interface Selection {
  id?: string;
  /** The user picked it. One that the window selected stays unread, as does one marked so, for which this is false. */
  chosen?: boolean;
  /** This matters in a narrow window, where the details take the list's place. */
  open?: boolean;
  focus?: 'list' | 'detail' | 'reply';
  /** Why the user was brought here. */
  notice?: string;
}

/** Where the user was, which outlasts a visit to another view. */
const place = createStore<{ id?: string; tab: Tab }>({ tab: 'overview' });

function NothingSelected({ selection, waiting }: { selection: Selection; waiting: number }) {
  if (selection.id)
    return (
      <EmptyState icon={MousePointerClick} title="That session is no longer listed">
        {selection.notice}
      </EmptyState>
    );
  return waiting > 0 ? (
    <EmptyState icon={MousePointerClick} title={`${plural(waiting, 'session')} waiting for you`}>
      Press <kbd>{keyFor('next')}</kbd> for the next.
    </EmptyState>
  ) : (
    <EmptyState icon={Coffee} title="Nothing waits for you">
      Perch will tell you when something does.
    </EmptyState>
  );
}

function Sessions({ sessions, destination }: { sessions: Session[]; destination: Destination }) {
  const list = useRef<HTMLDivElement>(null);
  const detail = useRef<HTMLElement>(null);
  const [selection, select] = useState<Selection>({ id: place.get().id });
  const [tab, setTab] = useState(place.get().tab);
  useEffect(() => place.set({ id: selection.id, tab }), [selection.id, tab]);
  const [arrivedAt, setArrivedAt] = useState<Destination>();
  const options = useListOptions(sessions);
  const { filter, setFilter, agent, names } = options;

  const selected = sessions.find(({ id }) => id === selection.id);
  const held = useHeldPlace(selected);
  const shown = filterSessions(agent ? sessions.filter((each) => each.agent === agent) : sessions, filter);
  const sections = toSections(shown, { held, byRepository: options.byRepository });
  const firstId = sections.find(({ group }) => filter || group !== 'scripted')?.sessions[0]?.id;
  useSeenOnceRead(selected, selection, detail);

  if (arrivedAt !== destination) {
    const { sessionId, notice } = destination;
    setArrivedAt(destination);
    select(
      sessionId
        ? { id: sessionId, chosen: true, open: true, focus: 'list', notice }
        : { id: selected?.id ?? firstId, focus: 'list' },
    );
    setFilter('');
    if (sessionId) {
      options.chooseAgent(undefined);
      setTab(destination.tab ?? 'overview');
    }
  }

  useEffect(() => {
    if (selection.focus === 'reply') focusReply();
    if (selection.focus !== 'list' && selection.focus !== 'detail') return;
    // A narrow window may hide the list, which then cannot take the focus.
    if (selection.focus === 'list' && list.current?.offsetParent) list.current.focus();
    else detail.current?.querySelector<HTMLElement>('[role=tabpanel]')?.focus();
  }, [selection]);

  const open = useCallback(
    (id: string, focus: boolean) =>
      select({ id, chosen: true, open: true, focus: focus ? 'detail' : 'list' }),
    [],
  );
  const jump = useCallback(async (id: string) => {
    try {
      const { raised, place } = await call('sessions.jump', { id });
      if (!raised) select({ id, chosen: true, open: true, focus: 'list', notice: place });
    } catch (error) {
      toastError(error);
    }
  }, []);
  const back = () => select({ id: selection.id, chosen: selection.chosen, focus: 'list' });

  function show(wanted: Tab): void {
    setTab(wanted);
    if (selected) open(selected.id, true);
  }

  /** Goes down the queue, whatever the list's grouping, and then round again to what was left waiting. */
  function goToNext(): void {
    const queue = waitingSessions(shown.map((each) => (each.id === held?.id ? held : each)));
    // In a narrow window the details are hidden at first, so the selected session has not been read yet.
    const isOnScreen = Boolean(detail.current?.offsetParent);
    if (isOnScreen && selected?.attention === 'unread' && selection.chosen !== false)
      mark(selected, { seen: true }).catch(toastError);
    const position = isOnScreen ? queue.findIndex(({ id }) => id === selection.id) : -1;
    const next = queue[position + 1] ?? queue.find(({ id }) => id !== selection.id);
    const staysWaiting = selected?.attention === 'blocked' || selection.chosen === false;
    if (!next && staysWaiting) return toast('Nothing else waits for you.');
    setTab('overview');
    if (next) open(next.id, false);
    else if (isOnScreen) select({ focus: 'list' });
    else toast('Nothing waits for you.');
  }

  const lostIds = inGroup(shown, 'resumable').map(({ id }) => id);
  useKeys({
    next: goToNext,
    overview: () => show('overview'),
    changes: () => show('changes'),
    reply: () => select({ ...selection, chosen: true, open: true, focus: 'reply' }),
    conversation: () => show('conversation'),
    tokens: () => show('usage'),
    allSeen: () => markAllSeen(shown),
    resumeAll: lostIds.length > 0 && (() => confirmResume(lostIds)),
    dismissAll: lostIds.length > 0 && (() => confirmDismiss(lostIds)),
    undo,
  });
  useKeyDown(({ key, target, defaultPrevented }) => {
    // The focus falls to the body when the button that had it goes, as it does once a request is answered.
    if (key.startsWith('Arrow') && target === document.body) back();
    if (key !== 'Escape' || defaultPrevented) return;
    if (!(target instanceof Node && detail.current?.contains(target))) setFilter('');
    back();
  });

  return (
    <div className="sessions" data-open={(selected && selection.open) || undefined}>
      <h1 className="visually-hidden">Sessions</h1>
      <div className="sessions-list-pane">
        <ListToolbar
          options={options}
          onLeave={(toFirst) => (toFirst ? select({ id: firstId, chosen: true, focus: 'list' }) : back())}
        />
        {sections.length ? (
          <SessionList
            ref={list}
            sections={sections}
            options={options}
            selectedId={selection.id}
            onSelect={(id) => select({ id, chosen: true, open: selection.open, focus: 'list' })}
            onOpen={open}
            onJump={jump}
          />
        ) : (
          <EmptyState
            icon={SearchX}
            title="No session matches"
            action={<Button onClick={() => setFilter('')}>Clear filter</Button>}
          >
            Older sessions are in History.
          </EmptyState>
        )}
        <div className="list-notices">
          <UnreachableHosts />
          <HooksOffer />
        </div>
        <LimitsStrip />
      </div>
      <section
        ref={detail}
        className="sessions-detail-pane"
        aria-label="Session details"
        tabIndex={-1}
        onPointerDown={() => selection.chosen ?? select({ ...selection, chosen: true, focus: undefined })}
      >
        {selected ? (
          <ErrorBoundary key={selected.id}>
            <SessionDetail
              session={selected}
              agentName={names.get(selected.agent)}
              notice={selection.notice}
              tab={tab}
              onTab={setTab}
              onJump={jump}
              onUnread={() => select({ id: selected.id, open: selection.open, chosen: false })}
              onBack={back}
            />
          </ErrorBoundary>
        ) : (
          <NothingSelected selection={selection} waiting={waitingSessions(shown).length} />
        )}
      </section>
    </div>
  );
}
