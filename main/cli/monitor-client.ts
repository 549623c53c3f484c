import type { Input, Output, Reply, RequestName } from '../../common/requests.ts';
import { readServerFile, type ServerFile } from '../store/server-file.ts';

export interface MonitorClient {
  address: ServerFile;
  /** Throws the monitor's reason if it refuses. */
  call<Name extends RequestName>(name: Name, input: Input<Name>): Promise<Output<Name>>;
  get(route: string, signal?: AbortSignal): Promise<Response>;
}

/** The monitor that is running on this folder, or null if none answers. */
export async function findMonitor(perchHome: string): Promise<MonitorClient | null> {
  const address = readServerFile(perchHome);
  if (!address) return null;
  const origin = `http://127.0.0.1:${address.port}`;
  const headers = { authorization: `Bearer ${address.token}`, 'content-type': 'application/json' };
  const client: MonitorClient = {
    address,
    get: (route, signal) => fetch(origin + route, { headers, signal }),
    async call<Name extends RequestName>(name: Name, input: Input<Name>) {
      const response = await fetch(`${origin}/api/call/${name}`, {
        method: 'POST',
        headers,
        body: JSON.stringify({ input }),
      });
      const reply = (await response.json()) as Reply<Output<Name>>;
      if (!reply.ok) throw new Error(reply.error);
      return reply.value;
    },
  };
  try {
    // After a crash something else may have the port, and must not be sent the token.
    process.kill(address.pid, 0);
    const reply = await client.get('/api/live/ping', AbortSignal.timeout(3000));
    return reply.status === 204 ? client : null;
  } catch {
    return null;
  }
}
