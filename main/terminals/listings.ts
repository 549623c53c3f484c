import * as z from 'zod';

// What kitty and WezTerm print. Loaded on demand, since zod would slow every other jump.

const focusable = z.object({ id: z.number(), is_focused: z.boolean() });
export const KittyWindows = z.array(
  focusable.extend({ tabs: z.array(focusable.extend({ windows: z.array(focusable) })) }),
);

export const WezTermPanes = z.array(z.object({ pane_id: z.number(), title: z.string() }));
export const WezTermClients = z.array(z.object({ focused_pane_id: z.number().nullish() }));
