import * as z from 'zod/mini';
import type { PaneAdapter } from './adapter.ts';
import { run } from '../system/programs.ts';

const WezTermPanes = z.array(
  z.object({ pane_id: z.number(), window_id: z.optional(z.number()), title: z.string() }),
);
const WezTermClients = z.array(z.object({ focused_pane_id: z.nullish(z.number()) }));

export const weztermPane: PaneAdapter = async (environment, { variables }) => {
  const cli = (...args: string[]) =>
    run(environment, ['wezterm', 'cli', '--no-auto-start', ...args], {
      variables: { WEZTERM_UNIX_SOCKET: variables.WEZTERM_UNIX_SOCKET },
    });
  const panes = WezTermPanes.parse(JSON.parse(await cli('list', '--format', 'json')));
  const pane = panes.find(({ pane_id }) => String(pane_id) === variables.WEZTERM_PANE);
  if (!pane) return null;
  return {
    place: `WezTerm pane ${pane.pane_id}`,
    windowTitle: pane.title,
    // Activating a pane focuses no window.
    leadsApplication: panes.every(({ window_id }) => window_id === pane.window_id),
    select: () => cli('activate-pane', '--pane-id', String(pane.pane_id)),
    isSelected: async () =>
      WezTermClients.parse(JSON.parse(await cli('list-clients', '--format', 'json'))).some(
        (client) => client.focused_pane_id === pane.pane_id,
      ),
  };
};
