import type { UsageRequests } from '../../common/usage-requests.ts';
import type { Context } from '../context.ts';
import type { Handlers } from '../handlers.ts';

export function startUsage(_context: Context): Partial<Handlers<UsageRequests>> {
  return {};
}
