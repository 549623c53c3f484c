import type { CallEntry } from '../../common/conversation.ts';
import { maskCredentials } from '../../common/credentials.ts';
import type { Item, ItemOf, Speaker, ToolCall } from '../../common/items.ts';
import { withoutJsonEscapes } from '../../common/search-words.ts';
import type { Ask } from '../../common/session.ts';
import { clip } from '../../common/text.ts';
import type { HistoryDatabase } from './database.ts';
import { storedLine } from './sessions.ts';

export const MAX_KEPT_CHARACTERS = 200_000;
const MAX_SUBJECT_CHARACTERS = 500;

/**
 * An entry's id is its session's number, whether a subagent said it, and a count. So a conversation is a range
 * of ids in order, and a search groups its hits by session without a join.
 */
export const IDS_PER_SESSION = 2 ** 25;
const FIRST_SUBAGENT_ID = IDS_PER_SESSION / 2;

export interface EntryDetail {
  from?: Speaker;
  sender?: string;
  midTurn?: true;
  subject?: string;
  does?: ToolCall['does'];
  moreFiles?: string[];
  byUser?: true;
  subagentType?: string;
  /** A plan or a question, which is kept as what the agent said. */
  ask?: Ask;
}

export interface EntryRow {
  id: number;
  session: number;
  key: string;
  subagentId: string | null;
  /** Null for an entry from a kept replay, from salvage or from an earlier release. Its transcript replaces it. */
  source: number | null;
  /** A `prompt` is the user's, and a `message` anyone else's. */
  kind: 'prompt' | 'message' | 'reply' | 'thinking' | 'note' | 'error' | 'call';
  atMs: number | null;
  rewound: number;
  follows: string | null;
  callId: string | null;
  outcome: CallEntry['outcome'];
  resultMs: number | null;
  /** The cursors from which the transcript gives the entry and its result again. */
  chunk: string | null;
  resultChunk: string | null;
  detail: string;
  answer: string | null;
  text: string;
}

export type NewEntry = Pick<EntryRow, 'session' | 'key' | 'subagentId' | 'kind' | 'atMs' | 'text'> &
  Partial<EntryRow>;

/** Where items come from. */
export interface Origin {
  session: number;
  source: number;
  chunk: string | null;
}

export const entryDetail = ({ detail }: Partial<EntryRow>): EntryDetail => JSON.parse(detail ?? '{}');

export function idRange(
  session: number,
  part: 'own' | 'subagents' | 'all' = 'all',
): [first: number, last: number] {
  const base = session * IDS_PER_SESSION;
  return [
    base + (part === 'subagents' ? FIRST_SUBAGENT_ID : 0),
    base + (part === 'own' ? FIRST_SUBAGENT_ID : IDS_PER_SESSION) - 1,
  ];
}

/** SQLite's text ends at a NUL. */
const storable = (text: string) => clip(text, MAX_KEPT_CHARACTERS).replaceAll('\0', ' ');

export const keptText = (text: string): string => storable(maskCredentials(text));

export const maskedAsk = (ask: Ask): Ask =>
  JSON.parse(
    JSON.stringify(ask, (_, value: unknown) => (typeof value === 'string' ? maskCredentials(value) : value)),
  );

/** What search finds an entry by when only the history has it. */
export function keptWords(entry: Pick<NewEntry, 'text' | 'detail'>): string {
  const { subject = '', ask } = entryDetail(entry);
  if (!ask) return entry.text.includes(subject) ? entry.text : `${entry.text}\n${subject}`;
  if (ask.kind !== 'question') return ask.text;
  return ask.questions
    .flatMap(({ question, options }) => [
      question,
      ...options.flatMap(({ label, description }) => [label, description ?? '']),
    ])
    .join('\n');
}

/** The index has two rows for an entry: twice its id for the entry itself, and the next for its result. */
function index(database: HistoryDatabase, id: number, part: 0 | 1, text: string | null): void {
  database.setWords(2 * id + part, text);
}

/** `where` picks among the entries of one session. The words linger in the index until it is purged. */
export function removeEntries(
  database: HistoryDatabase,
  session: number,
  where = 'true',
  ...values: (string | number | null)[]
): boolean {
  const ids = database.column<number>(
    `SELECT id FROM entries WHERE id BETWEEN ? AND ? AND (${where})`,
    ...idRange(session),
    ...values,
  );
  for (const id of ids) removeEntry(database, id);
  return ids.length > 0;
}

function removeEntry(database: HistoryDatabase, id: number): void {
  index(database, id, 0, null);
  index(database, id, 1, null);
  database.run('DELETE FROM entries WHERE id = ?', id);
}

/** Adds an entry at the end of its conversation, or changes the one that its transcript gave before. */
export function saveEntry(database: HistoryDatabase, entry: NewEntry, words = keptWords(entry)): void {
  const { session, key, subagentId, source = null, chunk = null, detail = '{}', text } = entry;
  const known = database.get<{ id: number; source: number | null; sourceExists: number }>(
    'SELECT id, source, source IN (SELECT no FROM sources) AS sourceExists FROM entries WHERE session = ? AND key = ?',
    session,
    key,
  );
  if (known && source !== null && known.source === source) {
    database.run(
      'UPDATE entries SET chunk = ?, detail = ?, text = ? WHERE id = ?',
      chunk,
      detail,
      text,
      known.id,
    );
    return index(database, known.id, 0, words);
  }
  if (known && (source === null || known.sourceExists)) return;
  if (known) removeEntry(database, known.id);

  const range = idRange(session, subagentId === null ? 'own' : 'subagents');
  const last = database.get<{ id: number }>(
    'SELECT id FROM entries WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1',
    ...range,
  );
  const id = database.run(
    'INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?, ?)',
    last ? last.id + 1 : range[0],
    session,
    key,
    subagentId,
    source,
    entry.kind,
    entry.atMs,
    entry.rewound ?? 0,
    entry.follows ?? null,
    entry.callId ?? null,
    entry.outcome ?? null,
    entry.resultMs ?? null,
    chunk,
    detail,
    entry.answer ?? null,
    text,
  );
  if (words) index(database, id, 0, words);
  if (entry.answer) index(database, id, 1, entry.answer);
}

/** All of a long text is indexed, though only its beginning is kept. */
function saveSaid(database: HistoryDatabase, entry: NewEntry): void {
  const words = maskCredentials(entry.text);
  saveEntry(database, { ...entry, text: storable(words) }, words);
}

function saveResult(
  database: HistoryDatabase,
  { session, source, chunk }: Origin,
  result: ItemOf<'result'>,
): void {
  const call = database.get<Pick<EntryRow, 'id' | 'detail'>>(
    'SELECT id, detail FROM entries WHERE session = ? AND callId = ? AND source = ? ORDER BY id DESC LIMIT 1',
    session,
    result.callId,
    source,
  );
  if (!call) return;
  const isAnswer =
    result.outcome === 'denied' || (result.outcome === 'ok' && entryDetail(call).does === 'ask');
  database.run(
    'UPDATE entries SET outcome = ?, resultMs = ?, resultChunk = ?, answer = ? WHERE id = ?',
    result.outcome,
    result.atMs,
    chunk,
    isAnswer ? keptText(result.text) : null,
    call.id,
  );
  index(database, call.id, 1, withoutJsonEscapes(maskCredentials(result.text)));
}

/** Marks the session's own entries from the first that `where` picks. */
function rewind(
  database: HistoryDatabase,
  session: number,
  where: string,
  ...values: (string | number)[]
): void {
  const from = database.get<{ id: number | null }>(
    `SELECT min(+id) AS id FROM entries WHERE session = ? AND ${where}`,
    session,
    ...values,
  )?.id;
  if (from)
    database.run('UPDATE entries SET rewound = 1 WHERE id BETWEEN ? AND ?', from, idRange(session, 'own')[1]);
}

/** Takes in an item as far as it is part of the conversation. */
export function saveItem(database: HistoryDatabase, origin: Origin, item: Item): void {
  const { key, atMs, subagentId } = item;
  const place = { ...origin, key, atMs, subagentId };
  switch (item.kind) {
    case 'prompt': {
      const { from, sender, midTurn, follows } = item;
      const isTurn = from === 'user' && subagentId === null;
      if (
        isTurn &&
        follows &&
        !database.get('SELECT 1 FROM entries WHERE session = ? AND key = ?', origin.session, key)
      )
        rewind(
          database,
          origin.session,
          "kind = 'prompt' AND follows = ? AND source = ?",
          follows,
          origin.source,
        );
      const detail = JSON.stringify({
        from,
        sender: sender && storedLine(sender),
        midTurn,
      } satisfies EntryDetail);
      return saveSaid(database, {
        ...place,
        kind: isTurn ? 'prompt' : 'message',
        follows,
        detail,
        text: item.text,
      });
    }
    case 'reply':
    case 'note':
    case 'error':
      return saveSaid(database, { ...place, kind: item.kind, text: item.text });
    case 'thinking':
      return saveEntry(database, { ...place, kind: 'thinking', text: '' });
    case 'call': {
      const { id: callId, label, subject, does, byUser, subagentType, input, dialog } = item.call;
      const detail: EntryDetail = {
        subject: storedLine(subject, MAX_SUBJECT_CHARACTERS),
        does,
        moreFiles: item.call.moreFiles?.map((file) => storedLine(file, MAX_SUBJECT_CHARACTERS)),
        byUser,
        subagentType: subagentType && storedLine(subagentType),
        ask: does === 'ask' && dialog.whole ? maskedAsk(dialog.whole) : undefined,
      };
      return saveEntry(
        database,
        { ...place, kind: 'call', callId, detail: JSON.stringify(detail), text: storedLine(label) },
        maskCredentials(input),
      );
    }
    case 'result':
      return saveResult(database, origin, item);
    case 'rewound':
      return rewind(database, origin.session, 'key = ?', item.fromKey);
    default:
  }
}

/** Leaves only what the user and the agent said of a transcript that is gone. */
export function dropToolText(database: HistoryDatabase, session: number, source: number): void {
  removeEntries(database, session, "source = ? AND kind = 'thinking'", source);
  const calls = database.all<Pick<EntryRow, 'id' | 'text' | 'detail' | 'answer'>>(
    "SELECT id, text, detail, answer FROM entries WHERE id BETWEEN ? AND ? AND source = ? AND kind = 'call'",
    ...idRange(session),
    source,
  );
  for (const call of calls) {
    index(database, call.id, 0, keptWords(call));
    index(database, call.id, 1, call.answer);
  }
}
