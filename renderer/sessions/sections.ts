import { groupBy } from 'es-toolkit';
import {
  type Group,
  GROUP_TITLES,
  GROUPS,
  sessionIds,
  inGroups,
  LIVE_GROUPS,
  resumableBatches,
  teammatesByLead,
} from '../../common/queue.ts';
import type { Session } from '../../common/session.ts';

export interface Section {
  key: string;
  /** Null for a repository's section. */
  group: Group | null;
  title: string;
  sessions: Session[];
  /** The sessions, each followed by its teammates. */
  rows: Session[];
}

const folded = (text: string) => text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();

/** The list is filtered again at every change, and folding all its text anew would be most of that work. */
const searchables = new WeakMap<Session, { text: string; path: string }>();

function searchableText(session: Session) {
  const { projectDisplayName, projectPath, title, gitBranch, lastUserMessage, agentState, host, repository } =
    session;
  const searchable = searchables.get(session) ?? {
    text: folded(
      [
        projectDisplayName,
        repository?.name,
        session.worktree,
        title,
        gitBranch,
        lastUserMessage,
        agentState.label,
        host?.name,
      ].join(' '),
    ),
    path: folded(projectPath ?? ''),
  };
  searchables.set(session, searchable);
  return searchable;
}

function holds(session: Session, word: string): boolean {
  const { text, path } = searchableText(session);
  // Ids and paths hold most short words by chance, so they count only from their start or with a slash.
  return (
    text.includes(word) ||
    (word.length > 3 && sessionIds(session).some((id) => id.toLowerCase().startsWith(word))) ||
    (/[/\\]/.test(word) && path.includes(word))
  );
}

/** Those that hold every word, whatever its case and accents. */
export function filterSessions(sessions: Session[], filter: string): Session[] {
  const words = folded(filter).split(/\s+/).filter(Boolean);
  return sessions.filter((session) => words.every((word) => holds(session, word)));
}

const repositoryKey = ({ repository, projectPath, id }: Session) =>
  `in ${repository?.path ?? projectPath ?? id}`;

function repositoryTitle({ repository, projectDisplayName, host }: Session): string {
  return `${repository?.name ?? projectDisplayName ?? 'No folder'}${host ? ` on ${host.name}` : ''}`;
}

/** `held` is an earlier state of one of the sessions, by which its row is placed. */
export function toSections(
  sessions: Session[],
  { held, byRepository }: { held?: Session; byRepository?: boolean } = {},
): Section[] {
  const current = sessions.find(({ id }) => id === held?.id);
  const placed = sessions.map((session) => (held && session === current ? held : session));
  const teammates = teammatesByLead(sessions);
  const placedIn = inGroups(placed);
  const sessionsIn = (group: Group) =>
    placedIn(group).map((session) => (current && session === held ? current : session));

  function section(key: string, group: Group | null, members: Session[]): Section | [] {
    const [first] = members;
    if (!first) return [];
    const rows = members.flatMap((session) => [session, ...(teammates.get(session.id) ?? [])]);
    return {
      key,
      group,
      title: group ? GROUP_TITLES[group] : repositoryTitle(first),
      sessions: members,
      rows,
    };
  }

  // A repository stands where its most urgent session would.
  const repositories = byRepository ? groupBy(LIVE_GROUPS.flatMap(sessionsIn), repositoryKey) : {};
  return [
    ...Object.entries<Session[]>(repositories).flatMap(([key, members]) => section(key, null, members)),
    ...GROUPS.slice(byRepository ? LIVE_GROUPS.length : 0).flatMap((group) =>
      group === 'resumable'
        ? resumableBatches(sessions).flatMap((batch) =>
            section(`lost ${batch[0]?.recoveredAt}`, group, batch),
          )
        : section(group, group, sessionsIn(group)),
    ),
  ];
}
