import { useEffect, useEffectEvent } from 'react';
import type { Bridge, Input, Output, Push, Pushes, RequestName } from '../../common/requests/all.ts';
import { type Connection, connectOverHttp } from './browser-bridge.ts';
import { createStore } from './store.ts';

declare global {
  interface Window {
    perch?: Bridge;
    /** In a replay that was shared as a page, what answers in Perch's place. */
    sharedBridge?: Bridge;
  }
}

/** False in a browser, where the `desktop.*` requests do not exist. */
export const isDesktop = window.perch !== undefined;
export const connection = createStore<Connection>(isDesktop ? 'connected' : 'connecting');

/** Electron copies a push anew for each of its listeners, so it gets only one. */
function withOneListener({ subscribe, ...rest }: Bridge): Bridge {
  const listeners = new Set<(push: Push) => void>();
  subscribe((push) => listeners.forEach((listener) => listener(push)));
  return {
    ...rest,
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
}

export const bridge = window.perch
  ? withOneListener(window.perch)
  : (window.sharedBridge ?? connectOverHttp(connection));

/** Rejects with Perch's reason if it refuses. */
export async function call<Name extends RequestName>(name: Name, input: Input<Name>): Promise<Output<Name>> {
  const reply = await bridge.call(name, input);
  if (!reply.ok) throw new Error(reply.error);
  return reply.value;
}

export function usePush<Name extends keyof Pushes>(name: Name, listener: (data: Pushes[Name]) => void): void {
  const onPush = useEffectEvent(listener);
  useEffect(
    () =>
      bridge.subscribe((push) => {
        if (push.name === name) onPush(push.data as Pushes[Name]);
      }),
    [name],
  );
}

/** Calls back whenever pushes may have been missed. Returns the function that unsubscribes. */
export function onReconnect(listener: () => void): () => void {
  return connection.subscribe(() => {
    if (connection.get() === 'connected') listener();
  });
}
