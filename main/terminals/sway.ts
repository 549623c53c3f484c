import * as z from 'zod/mini';
import type { Environment } from '../system/environment.ts';
import { run } from '../system/programs.ts';
import { bestWindow, type DesktopWindow, showsSession, type WindowSystem } from './adapter.ts';

const Container = z.object({
  id: z.number(),
  pid: z.nullish(z.number()),
  name: z.nullish(z.string()),
  focused: z.boolean(),
  get nodes() {
    return z.optional(z.array(Container));
  },
  get floating_nodes() {
    return z.optional(z.array(Container));
  },
});

function windowsIn(container: z.infer<typeof Container>): (DesktopWindow & { focused: boolean })[] {
  const { id, pid, name, focused, nodes = [], floating_nodes = [] } = container;
  return pid ? [{ id, pid, title: name ?? '', focused }] : [...nodes, ...floating_nodes].flatMap(windowsIn);
}

async function listWindows(environment: Environment) {
  return windowsIn(Container.parse(JSON.parse(await run(environment, ['swaymsg', '-r', '-t', 'get_tree']))));
}

/** Wayland lets no program raise another, but sway does so on request. */
export const sway: WindowSystem = {
  async raise(environment, location, hints) {
    const window = bestWindow(await listWindows(environment), location, hints);
    if (!window) throw new Error('it has no window on this desktop');
    await run(environment, ['swaymsg', `[con_id=${window.id}] focus`]);
    return showsSession(window.title, location, hints) ? 'session' : 'window';
  },

  async frontTitle(environment, location, hints) {
    const window = bestWindow(await listWindows(environment), location, hints);
    return window?.focused ? window.title : null;
  },
};
