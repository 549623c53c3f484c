import { Server } from 'lucide-react';
import type { Session } from '../../common/session.ts';
import { Badge } from '../ui/badge.tsx';

/** Another machine's ids and paths start with its name and one separator. */
export function withoutHost({ host }: Session, text: string): string {
  return host ? text.slice(host.name.length + 1) : text;
}

export function projectOf(session: Session): string {
  return session.projectDisplayName ?? withoutHost(session, session.id).slice(0, 8);
}

export function HostBadge({ host }: Pick<Session, 'host'>) {
  if (!host) return null;
  return (
    <Badge icon={Server} title={`Runs on ${host.name}`}>
      {host.name}
    </Badge>
  );
}
