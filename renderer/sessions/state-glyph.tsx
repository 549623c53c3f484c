import {
  AlarmClock,
  Check,
  Circle,
  CircleDashed,
  CirclePause,
  CircleStop,
  ClipboardCheck,
  Clock,
  CloudOff,
  Hourglass,
  type LucideIcon,
  MessageCircleQuestionMark,
  Network,
  RotateCcw,
  ShieldAlert,
  Shrink,
  TriangleAlert,
  CircleSlash,
} from 'lucide-react';
import type { AgentState, Session, Wakes } from '../../common/session.ts';
import type { Tone } from '../ui/badge.tsx';

interface Look {
  icon: LucideIcon;
  tone: Tone;
  name: string;
}

const LOOKS: Record<AgentState['state'], Look> = {
  needs_permission: { icon: ShieldAlert, tone: 'attention', name: 'Needs permission' },
  awaiting_input: { icon: MessageCircleQuestionMark, tone: 'attention', name: 'Needs an answer' },
  awaiting_approval: { icon: ClipboardCheck, tone: 'attention', name: 'Needs a plan approved' },
  error: { icon: TriangleAlert, tone: 'danger', name: 'Stopped by an error' },
  idle: { icon: Check, tone: 'neutral', name: 'Your turn' },
  interrupted: { icon: CircleStop, tone: 'neutral', name: 'Interrupted' },
  thinking: { icon: CircleDashed, tone: 'success', name: 'Working' },
  acting: { icon: CircleDashed, tone: 'success', name: 'Working' },
  delegating: { icon: Network, tone: 'success', name: 'Working' },
  compacting: { icon: Shrink, tone: 'success', name: 'Working' },
  recovered: { icon: CircleDashed, tone: 'success', name: 'Working' },
  session_ended: { icon: CircleSlash, tone: 'neutral', name: 'Ended' },
};

const SLEEPING: Record<Wakes['reason'], Look> = {
  limit: { icon: Hourglass, tone: 'neutral', name: 'Limited' },
  schedule: { icon: Clock, tone: 'neutral', name: 'Scheduled' },
};

export function stateLook(session: Session): Look {
  if (session.host?.reachable === false) return { icon: CloudOff, tone: 'neutral', name: 'Unreachable' };
  if (session.lifecycle === 'resumable') return { icon: RotateCcw, tone: 'neutral', name: 'Can be resumed' };
  if (session.suspended) return { icon: CirclePause, tone: 'neutral', name: 'Suspended' };
  if (session.snoozedUntil) return { icon: AlarmClock, tone: 'neutral', name: 'Snoozed' };
  if (session.attention === 'unread') return { icon: Circle, tone: 'accent', name: 'Unread' };
  if (session.wakes) return SLEEPING[session.wakes.reason];
  return LOOKS[session.agentState.state];
}

/** Each state has a shape of its own, so that colour is never the only sign. */
export function StateGlyph({ session }: { session: Session }) {
  const { icon: Icon, tone, name } = stateLook(session);
  return <Icon className="state-glyph" data-tone={tone} role="img" aria-label={name} />;
}
