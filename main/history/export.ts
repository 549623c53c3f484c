import { type CallEntry, type Entry, speakerName } from '../../common/conversation.ts';
import { localDate } from '../../common/local-date.ts';
import type { ConversationExport, ExportQuery } from '../../common/requests/history.ts';
import type { Ask } from '../../common/session.ts';
import { type Agent, findAgent } from '../agents/agent.ts';
import { conversationProblem, entryIds, entryRow, subagentThreads, wholeEntry } from './conversation.ts';
import type { HistoryDatabase } from './database.ts';
import { fenced, inline, quoted } from './markdown.ts';
import { rereader } from './reread.ts';
import { findSession, type StoredSession } from './sessions.ts';

const MAX_CHARACTERS = { piece: 1e6, whole: 30e6 };
const LANGUAGES = { command: 'sh', diff: 'diff', text: '' };
const OUTCOMES = {
  ok: 'Result',
  failed: 'Failed',
  denied: 'Denied, so it did not run',
  stopped: 'Stopped before it ended',
};

function askBlocks(ask: Ask): string[] {
  if (ask.kind === 'plan') return [quoted(ask.text)];
  if (ask.kind === 'permission')
    return [
      ...(ask.description ? [`_${inline(ask.description)}_`] : []),
      ...(ask.text ? [fenced(ask.text, LANGUAGES[ask.format])] : []),
      ...(ask.fields ?? []).flatMap(({ name, text }) => [`${inline(name)}:`, fenced(text)]),
    ];
  return ask.questions.map(({ question, options }) =>
    [
      inline(question),
      ...options.map(
        ({ label, description }) => `- ${inline(description ? `${label}: ${description}` : label)}`,
      ),
    ].join('\n'),
  );
}

function callBlocks({ text, subject, input, outcome, answer, output }: CallEntry): string[] {
  const asked = input ? askBlocks(input) : text.includes(subject) ? [] : [fenced(subject)];
  const said = answer ?? output;
  const heading = outcome === 'ok' && answer !== null ? 'You answered' : outcome && OUTCOMES[outcome];
  const ending = said ? [`${heading}:`, fenced(said)] : outcome && outcome !== 'ok' ? [`${heading}.`] : [];
  return [`**${inline(text)}**`, ...asked, ...ending];
}

function entryBlocks(entry: Entry): string[] {
  switch (entry.kind) {
    case 'prompt':
      return [fenced(entry.text, 'text')];
    case 'reply':
      return [quoted(entry.text)];
    case 'thinking':
      return [];
    case 'note':
    case 'error':
      return [`_${inline(entry.text)}_`];
    case 'call':
      return callBlocks(entry);
  }
}

/** Null for a note, which nobody says. */
function speakerHeading(entry: Entry, agentName: string): string | null {
  if (entry.kind === 'note') return null;
  const speaker =
    entry.kind === 'prompt' ? speakerName(entry) : entry.kind === 'call' && entry.byUser ? 'You' : agentName;
  return `## ${inline(speaker)}${entry.rewound ? ' (rewound)' : ''}`;
}

function opening(session: StoredSession, title: string, problem: string | null): string[] {
  const facts = {
    Session: session.id,
    Project: session.cwd,
    Branch: session.gitBranch,
    Started: session.startedMs && localDate(new Date(session.startedMs)),
    Note: problem,
  };
  const list = Object.entries(facts).flatMap(([name, value]) => (value ? `- ${name}: ${inline(value)}` : []));
  return [`# ${inline(title)}`, list.join('\n')];
}

/** A session with its subagents, or one subagent alone, as Markdown without thinking. */
export function exportConversation(
  database: HistoryDatabase,
  agents: readonly Agent[],
  { id: sessionId, subagentId, from }: ExportQuery,
): ConversationExport {
  const session = findSession(database, sessionId);
  if (!session?.lastMs) throw new Error(`There is no session ${sessionId} in the history.`);
  const [reread, agentName] = [rereader(database, agents), findAgent(agents, session.agent).name];
  const subagents = subagentThreads(database, session.no).filter(({ id }) => id === (subagentId ?? id));
  const title = (subagentId ? subagents[0]?.name : session.title) ?? 'Untitled session';
  const ids = [...(subagentId ? [] : [null]), ...subagents.map(({ id }) => id)].flatMap((id) =>
    entryIds(database, session.no, id),
  );
  const blocks = from
    ? []
    : opening(session, title, conversationProblem(database, session.no, subagentId ?? null, ids.length));
  const limit = from === undefined ? MAX_CHARACTERS.whole : MAX_CHARACTERS.piece;

  let last = { thread: subagentId ?? null, heading: '' };
  let characters = 0;
  // The entry before a piece is read only for whose turn it was.
  let position = Math.max(0, (from ?? 0) - 1);
  for (; position < ids.length && characters < limit; position++) {
    const row = entryRow(database, ids[position] ?? 0);
    if (!row) continue;
    const entry = wholeEntry(database, reread, row);
    const isNewThread = row.subagentId !== last.thread;
    const heading = speakerHeading(entry, agentName) ?? last.heading;
    const own = [
      ...(isNewThread
        ? [`# Subagent: ${inline(subagents.find(({ id }) => id === row.subagentId)?.name ?? '')}`]
        : []),
      ...(heading && (isNewThread || heading !== last.heading) ? [heading] : []),
      ...entryBlocks(entry),
    ];
    last = { thread: row.subagentId, heading };
    if (position < (from ?? 0)) continue;
    blocks.push(...own);
    characters += own.reduce((sum, block) => sum + block.length, 0);
  }
  const next = position < ids.length ? position : null;
  if (next !== null && from === undefined)
    throw new Error(
      'This conversation is over 30 million characters, which is too long to export in one piece.',
    );
  const words = title.slice(0, 60).match(/[\p{L}\p{M}\p{N}]+/gu) ?? ['session'];
  return {
    name: `${words.join('-').toLowerCase()}.md`,
    text: blocks.map((block) => `${block}\n\n`).join(''),
    next,
  };
}
