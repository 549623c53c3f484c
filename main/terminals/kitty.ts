import * as z from 'zod/mini';
import type { PaneAdapter } from './adapter.ts';
import { run } from '../system/programs.ts';

const Focusable = z.object({ id: z.number(), is_focused: z.boolean() });
const KittyWindows = z.array(
  z.extend(Focusable, { tabs: z.array(z.extend(Focusable, { windows: z.array(Focusable) })) }),
);

/** kitty answers only with `allow_remote_control` and `listen_on` in kitty.conf. */
export const kittyPane: PaneAdapter = async (environment, { variables }) => {
  const { KITTY_LISTEN_ON: socket, KITTY_WINDOW_ID: id } = variables;
  if (!socket?.startsWith('unix:') || !id) return null;
  const remote = (...args: string[]) => run(environment, ['kitty', '@', '--to', socket, ...args]);
  const inFocus = ({ is_focused }: { is_focused: boolean }) => is_focused;
  return {
    place: `kitty window ${id}`,
    leadsApplication: true,
    select: () => remote('focus-window', '--match', `id:${id}`),
    isSelected: async () => {
      const listing = KittyWindows.parse(JSON.parse(await remote('ls')));
      return listing.find(inFocus)?.tabs.find(inFocus)?.windows.find(inFocus)?.id === Number(id);
    },
  };
};
