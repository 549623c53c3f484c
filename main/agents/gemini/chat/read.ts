import path from 'node:path';
import { attempt } from 'es-toolkit';
import type { Chunk, Item, ReadOptions, Transcript, TranscriptFacts } from '../../../../common/items.ts';
import { isObject, type Json, listOf, objectOf, textOf } from '../../../../common/json.ts';
import { splitSessionId } from '../../../../common/session-id.ts';
import { readJson } from '../../../system/files.ts';
import { readLines } from '../../../system/lines.ts';
import { bytesAt, projectRoot } from './files.ts';
import { type ChatState, messagePieces, type Piece, textIn, parseTime } from './messages.ts';

const CONTEXT_WINDOW = 2 ** 20;
const MAX_PLAN_BYTES = 2 ** 18;
const COUNTS = ['input', 'output', 'cached', 'thoughts', 'tool'];

const start = (): ChatState => ({ model: null, awaitsModel: false, justCancelled: false, phase: 'talking' });

const isCount = (value: unknown) => Number.isSafeInteger(value) && Number(value) >= 0;

/** The counts are the API's own: `input` includes `cached`, while `tool` and `thoughts` are billed on top. */
function responsePiece(counts: Json, model: string): Piece {
  const [input = 0, output = 0, cached = 0, thoughts = 0, tool = 0] = COUNTS.map((name) =>
    Number(counts[name] ?? 0),
  );
  return {
    kind: 'response',
    name: 'response',
    request: null,
    madeBy: null,
    model,
    tokens: {
      input: Math.max(0, input - cached) + tool,
      output: output + thoughts,
      cacheRead: cached,
      cacheWrite5m: 0,
      cacheWrite1h: 0,
      webSearches: 0,
      fast: false,
      usOnly: false,
    },
    contextTokens: input,
    cacheLifetimeMs: null,
  };
}

/** A plan is a file in the session's folder beside `chats`, unless the user has chosen another place. */
function readPlan({ source, sessionId }: Transcript, args: Json): string {
  const name = path.basename(textOf(args.plan_filename) ?? textOf(args.plan_path) ?? '');
  const file = path.join(source, '../..', path.basename(splitSessionId(sessionId).ownId), 'plans', name);
  return attempt(() => bytesAt(file, 0, MAX_PLAN_BYTES))[1] ?? `The plan is in ${name}.`;
}

function decodeMessage(message: Json, state: ChatState, transcript: Transcript): Item[] | null {
  const [id, atMs, { subagentId }] = [textOf(message.id), parseTime(message.timestamp), transcript];
  const counts = objectOf(message.tokens);
  if (!id || !COUNTS.every((name) => isCount(counts[name] ?? 0))) return null;
  if (state.phase === 'copying') return [];
  const isSummary = state.phase === 'reopened' && textIn(message.content).includes('<state_snapshot>');
  state.phase = isSummary ? 'copying' : 'talking';
  if (isSummary) return [{ kind: 'compacted', key: id, atMs, subagentId }];

  const pieces = messagePieces(message, state, (args) => readPlan(transcript, args));
  state.model = textOf(message.model) ?? state.model;
  if (isObject(message.tokens)) pieces?.unshift(responsePiece(counts, state.model ?? 'unknown'));
  return (
    pieces
      // A subagent ends by calling a tool, whatever it says before that.
      ?.filter((piece) => !(subagentId && piece.kind === 'turn-ended' && piece.outcome === 'finished'))
      // `$rewindTo` names a prompt by its message's id.
      .map(({ name, ...piece }) => ({
        key: name === 'prompt' ? id : `${id}:${name}`,
        atMs,
        subagentId,
        ...piece,
      })) ?? null
  );
}

const factsItem = (facts: TranscriptFacts, atMs: number | null = null): Item => ({
  kind: 'facts',
  key: 'facts',
  atMs,
  subagentId: null,
  facts,
});

/** A later client adds the summary to a session that has long ended, so a change's time says nothing. */
function decodeMetadata({ summary, startTime }: Json, { subagentId }: Transcript): Item[] {
  const [text, atMs] = [textOf(summary), parseTime(startTime)];
  if (subagentId || !(text || atMs)) return [];
  return [factsItem(text ? { title: { text, custom: false } } : {}, atMs)];
}

/** Null for a record that Perch does not know. */
function decodeRecord(record: unknown, state: ChatState, transcript: Transcript): Item[] | null {
  if (!isObject(record)) return null;
  if ('type' in record) return decodeMessage(record, state, transcript);
  if (textOf(record.sessionId)) return decodeMetadata(record, transcript);
  const [changes, fromKey] = [record.$set, textOf(record.$rewindTo)];
  if (!isObject(changes) && !fromKey && !isObject(record.$patch)) return null;
  if (state.phase === 'copying') state.phase = 'talking';
  if (isObject(changes)) {
    if (changes.sessionId) state.phase = 'reopened';
    return decodeMetadata(changes, transcript);
  }
  // A patch changes only what the model is sent next. The terminal still shows it all, and it was paid for.
  // The client also takes back, by itself, a request that fails or is cancelled.
  const isUsersRewind = fromKey && !state.justCancelled && !state.awaitsModel && !transcript.subagentId;
  state.justCancelled = false;
  return isUsersRewind ? [{ kind: 'rewound', key: fromKey, fromKey, atMs: null, subagentId: null }] : [];
}

/** Older clients keep one JSON object, and write all of it at every change. */
function* readWhole(transcript: Transcript, from: string | null): Generator<Chunk> {
  const [cursor, state] = [transcript.version, start()];
  if (from === cursor) return yield { items: [], cursor, restarted: false, skipped: false, unreadable: 0 };
  const chat = readJson(transcript.source, { parse: objectOf });
  const decoded = [chat, ...listOf(chat?.messages)].map((record) => decodeRecord(record, state, transcript));
  const unreadable = decoded.filter((items) => items === null).length;
  yield {
    items: decoded.flatMap((items) => items ?? []),
    cursor,
    restarted: from !== null,
    skipped: false,
    unreadable,
  };
}

/** A reply is first written without its calls, when it reads like the end of the turn. */
function withoutFalseEnds(items: Item[]): Item[] {
  const messageId = ({ key }: Item) => key.slice(0, key.indexOf(':'));
  const calling = new Set(items.filter(({ kind }) => kind === 'call').map(messageId));
  return items.filter(
    (item) => item.kind !== 'turn-ended' || item.outcome !== 'finished' || !calling.has(messageId(item)),
  );
}

export function* readChat(
  transcript: Transcript,
  from: string | null,
  options: ReadOptions = {},
): Generator<Chunk> {
  const { source, subagentId } = transcript;
  const chunks = source.endsWith('.json')
    ? readWhole(transcript, from)
    : readLines(source, from, options, {
        start,
        decode: (line, state) =>
          decodeRecord(attempt(() => JSON.parse(line.toString()))[1], state, transcript),
      });
  let isFirst = from === null;
  for (const chunk of chunks) {
    const items = withoutFalseEnds(chunk.items);
    if ((isFirst || chunk.restarted) && !subagentId)
      items.unshift(factsItem({ cwd: projectRoot(path.dirname(source)), contextWindowSize: CONTEXT_WINDOW }));
    isFirst = false;
    yield { ...chunk, items };
  }
}
