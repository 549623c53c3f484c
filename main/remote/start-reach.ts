import type { ReachRequests } from '../../common/reach-requests.ts';
import type { Context } from '../context.ts';
import type { Handlers } from '../handlers.ts';

export function startReach(_context: Context): Partial<Handlers<ReachRequests>> {
  return {};
}
