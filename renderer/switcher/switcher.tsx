import './switcher.css';
import { Search } from 'lucide-react';
import { type KeyboardEvent, useEffect, useEffectEvent, useState, useSyncExternalStore } from 'react';
import { previewText } from '../../common/attention.ts';
import { agentNames, inQueueOrder, isWaiting, sessionName } from '../../common/queue.ts';
import type { Session } from '../../common/session.ts';
import { Elapsed } from '../sessions/figures.tsx';
import { filterSessions } from '../sessions/sections.ts';
import type { SessionStore } from '../sessions/session-store.ts';
import { stateLook, StateGlyph } from '../sessions/state-glyph.tsx';
import { call } from '../ui/bridge.ts';
import { toastError } from '../ui/toast.tsx';
import { useQuery } from '../ui/use-query.ts';

const STEPS: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  Tab: 1,
  'Shift+Tab': -1,
  'Ctrl+n': 1,
  'Ctrl+p': -1,
};

const pick = ({ id }: Session) => call('desktop.switchTo', { id }).catch(toastError);

function Choice({ session, agentName }: { session: Session; agentName: string | undefined }) {
  return (
    <>
      <StateGlyph session={session} />
      <div className="switcher-line">
        <bdi className="switcher-name truncate">{sessionName(session)}</bdi>
        <bdi className="switcher-title truncate">{session.title ?? session.lastUserMessage}</bdi>
        <span className="muted small number">
          <Elapsed session={session} />
        </span>
      </div>
      <div className="switcher-line muted small">
        <bdi className="switcher-preview truncate">{previewText(session, 120)}</bdi>
        <span className="number">{agentName}</span>
      </div>
    </>
  );
}

/** The open sessions in the queue's order. Typing narrows them, and Enter jumps to the marked one. */
export function Switcher({ store }: { store: SessionStore }) {
  const { data, error } = useSyncExternalStore(store.subscribe, store.get);
  const agents = useQuery('app.status', undefined).data?.agents ?? [];
  const [filter, setFilter] = useState('');
  const [markedId, mark] = useState<string>();

  const open = (data ?? []).filter(({ lifecycle, scripted }) => lifecycle === 'active' && !scripted);
  const names = agentNames(open, agents);
  const matching = (words: string) => inQueueOrder(filterSessions(open, words));
  const choices = matching(filter);
  const index = Math.max(
    0,
    choices.findIndex(({ id }) => id === markedId),
  );
  const marked = choices[index];
  // The mark stays on its session, so that one which moves up at the last moment does not take the Enter.
  if (marked?.id !== markedId) mark(marked?.id);

  const typeEarlyKeys = useEffectEvent((keys: string[]) => {
    const typed = keys.reduce(
      (text, key) => (key === 'Backspace' ? text.slice(0, -1) : key.length === 1 ? text + key : text),
      '',
    );
    setFilter((later) => typed + later);
    mark(undefined);
    const [first] = matching(typed);
    // The arrow keys moved no mark that the user could see, so after those Enter has to be pressed again.
    if (first && keys.at(-1) === 'Enter' && !keys.some((key) => key in STEPS)) void pick(first);
  });
  const hasLoaded = data !== undefined;
  useEffect(() => {
    if (hasLoaded) call('desktop.takeEarlyKeys', undefined).then(typeEarlyKeys, toastError);
  }, [hasLoaded]);
  useEffect(() => {
    document.getElementById(`choice-${index}`)?.scrollIntoView({ block: 'nearest' });
  }, [index]);

  function onKeyDown(event: KeyboardEvent): void {
    const { key, ctrlKey, shiftKey, nativeEvent } = event;
    if (nativeEvent.isComposing) return;
    const step = STEPS[(ctrlKey ? 'Ctrl+' : '') + (shiftKey ? 'Shift+' : '') + key];
    if (step) mark(choices.at((index + step) % choices.length)?.id);
    else if (key === 'Enter' && marked) void pick(marked);
    else if (key === 'Escape') close();
    else return;
    event.preventDefault();
  }

  return (
    <main className="switcher">
      <label className="switcher-box">
        <Search />
        <input
          autoFocus
          role="combobox"
          aria-label="Switch to a session"
          aria-expanded
          aria-controls="choices"
          aria-activedescendant={marked && `choice-${index}`}
          placeholder="Switch to a session"
          spellCheck={false}
          value={filter}
          onChange={({ target }) => {
            setFilter(target.value);
            mark(undefined);
          }}
          onKeyDown={onKeyDown}
          onBlur={({ target }) => target.focus()}
        />
      </label>
      <ul id="choices" role="listbox" aria-label="Sessions">
        {choices.map((session, position) => (
          <li
            key={session.id}
            id={`choice-${position}`}
            role="option"
            aria-selected={session === marked}
            data-tone={stateLook(session).tone}
            data-waiting={isWaiting(session) || undefined}
            onClick={() => pick(session)}
          >
            <Choice session={session} agentName={names.get(session.agent)} />
          </li>
        ))}
      </ul>
      {!marked && (data || error) && (
        <p className="switcher-empty muted" role="status">
          {error ?? (open.length > 0 ? 'No open session matches.' : 'No session is open.')}
        </p>
      )}
      <footer className="muted small">
        <span>
          <kbd>↑</kbd> <kbd>↓</kbd> Choose
        </span>
        <span>
          <kbd>Enter</kbd> Jump
        </span>
        <span>
          <kbd>Esc</kbd> Close
        </span>
      </footer>
    </main>
  );
}
