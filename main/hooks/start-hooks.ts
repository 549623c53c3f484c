import type { HookRequests } from '../../common/hook-requests.ts';
import type { Context } from '../context.ts';
import type { Handlers } from '../handlers.ts';

export function startHooks(_context: Context): Partial<Handlers<HookRequests>> {
  return {};
}
