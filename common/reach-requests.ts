export interface RemoteStatus {
  host: string;
  state: 'connecting' | 'connected' | 'unreachable';
  problem: string | null;
}

export interface ReachRequests {
  /** Without an id, the session that has waited longest. `place` says where it is, raised or not. */
  'sessions.jump': { input: { id?: string }; output: { id: string; raised: boolean; place: string } };
  'remotes.list': { input: undefined; output: RemoteStatus[] };
  'remotes.add': { input: { host: string }; output: undefined };
  'remotes.remove': { input: { host: string }; output: undefined };
  'webhook.test': { input: undefined; output: undefined };
}

export interface ReachPushes {
  'remotes.changed': RemoteStatus[];
}
