import { throttle } from 'es-toolkit';
import type { Pushes } from '../../common/requests/all.ts';
import type { Session } from '../../common/session.ts';
import { bridge, onReconnect } from '../ui/bridge.ts';
import { createStore, type Store } from '../ui/store.ts';
import type { Query } from '../ui/use-query.ts';

export type SessionStore = Store<Query<Session[]>>;

/** A change is drawn at once, and a stream of them this often, which leaves the window time for its user. */
const DRAW_EVERY_MS = 120;

/** Every listed session, each keeping its place as it changes. */
export function followSessions(): SessionStore {
  const store: SessionStore = createStore<Query<Session[]>>({
    data: undefined,
    error: null,
    loading: true,
    reload,
  });
  const sessions = new Map<string, Session>();
  let changes: Pushes['sessions.changed'][] = [];
  let loads = 0;

  // Objects from Electron's bridge are slow to read, and each drawing reads every session. A copy is not.
  const keep = (session: Session) => sessions.set(session.id, { ...session });

  function applyChanges(): void {
    // Changes wait for a list that is on its way, since it may be older than they are.
    if (loads > 0) return;
    for (const { updated, removed } of changes) {
      updated.forEach(keep);
      for (const id of removed) sessions.delete(id);
    }
    changes = [];
    store.set({ data: [...sessions.values()], error: null, loading: false, reload });
  }

  async function reload(): Promise<void> {
    loads += 1;
    const reply = await bridge.call('sessions.list', undefined);
    loads -= 1;
    if (!reply.ok) {
      changes = [];
      store.set({ ...store.get(), error: reply.error, loading: false });
      return;
    }
    const { sessions: live, resumable, recentlyClosed } = reply.value;
    sessions.clear();
    [...live, ...resumable, ...recentlyClosed].forEach(keep);
    applyChanges();
  }

  const applySoon = throttle(applyChanges, DRAW_EVERY_MS);
  bridge.subscribe(({ name, data }) => {
    if (name !== 'sessions.changed') return;
    changes.push(data);
    applySoon();
  });
  onReconnect(reload);
  void reload();
  return store;
}
