import type { ReplayRequests } from '../../common/replay-requests.ts';
import type { Context } from '../context.ts';
import type { Handlers } from '../handlers.ts';

/** The requests of one replay window. It needs no monitor and opens no port. */
export function startReplay(
  _context: Pick<Context, 'environment' | 'signal' | 'push'>,
): Handlers<ReplayRequests> {
  return {};
}
