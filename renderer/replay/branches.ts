import type { ConversationSummary } from '../../common/replay.ts';

/** A line of the tree, and the conversations that choosing it shows. */
export interface Branch {
  key: string;
  kind: ConversationSummary['kind'] | 'all' | 'session';
  level: number;
  label: string;
  conversations: ConversationSummary[];
}

function groupedBy<Key>(all: ConversationSummary[], keyOf: (conversation: ConversationSummary) => Key) {
  const groups = new Map<Key, ConversationSummary[]>();
  for (const conversation of all) {
    const key = keyOf(conversation);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(conversation);
  }
  return groups;
}

function branchesOfSession(
  sessionId: string | null,
  conversations: ConversationSummary[],
  level: number,
): Branch[] {
  const sides = conversations.filter(({ kind }) => kind === 'side');
  const byParent = groupedBy(
    conversations.filter(({ kind }) => kind !== 'side'),
    ({ parentId }) => parentId,
  );
  const under = (parentId: number | null, depth: number): Branch[] =>
    (byParent.get(parentId) ?? []).flatMap((conversation) => {
      const { id, kind, title } = conversation;
      return [
        { key: String(id), kind, level: depth, label: title, conversations: [conversation] },
        ...under(id, depth + 1),
      ];
    });
  const side: Branch = {
    key: `side ${sessionId}`,
    kind: 'side',
    level,
    label: 'Side requests',
    conversations: sides,
  };
  return [...under(null, level), ...(sides.length > 0 ? [side] : [])];
}

/** Sessions, their conversations, the subagents that those started, and their side requests, in that nesting. */
export function branchesOf(conversations: ConversationSummary[]): Branch[] {
  return [
    { key: 'all', kind: 'all', level: 1, label: 'All requests', conversations },
    ...[...groupedBy(conversations, ({ sessionId }) => sessionId)].flatMap(([id, own]): Branch[] =>
      id === null
        ? branchesOfSession(id, own, 1)
        : [
            {
              key: `session ${id}`,
              kind: 'session',
              level: 1,
              label: `Session ${id.slice(0, 8)}`,
              conversations: own,
            },
            ...branchesOfSession(id, own, 2),
          ],
    ),
  ];
}
