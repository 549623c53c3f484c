import { type Group, groupOf, GROUPS } from '../../common/session-groups.ts';
import type { Session } from '../../common/session.ts';

export interface Section {
  key: string;
  group: Group;
  sessions: Session[];
}

const folded = (text: string) => text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();

/** Those that hold every word, whatever its case and accents. */
export function filterSessions(sessions: Session[], filter: string): Session[] {
  const words = folded(filter).split(/\s+/).filter(Boolean);
  if (words.length === 0) return sessions;
  return sessions.filter((session) => {
    const { projectDisplayName, title, gitBranch, lastUserMessage, agentState, host } = session;
    const text = folded(
      [projectDisplayName, title, gitBranch, lastUserMessage, agentState.label, host?.name].join(' '),
    );
    // Ids and paths hold most short words by chance, so they count only from their start or with a slash.
    const path = folded(session.projectPath ?? '');
    return words.every(
      (word) =>
        text.includes(word) ||
        (word.length > 3 && session.id.startsWith(word)) ||
        (/[/\\]/.test(word) && path.includes(word)),
    );
  });
}

export function sectionsOf(sessions: Session[]): Section[] {
  return GROUPS.flatMap((group): Section[] => {
    const members = sessions.filter((session) => groupOf(session) === group);
    if (group === 'resumable') {
      const batches = [...new Set(members.map(({ recoveredAt }) => recoveredAt))].toSorted().toReversed();
      return batches.map((batch) => ({
        key: `lost ${batch}`,
        group,
        sessions: members.filter(({ recoveredAt }) => recoveredAt === batch),
      }));
    }
    if (group === 'closed') members.sort((a, b) => b.stateSince - a.stateSince);
    return members.length ? [{ key: group, group, sessions: members }] : [];
  });
}
