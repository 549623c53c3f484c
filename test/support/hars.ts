import zlib from 'node:zlib';

export const API_KEY = 'made-up-key-0123456789';
export const MESSAGES_URL = 'https://api.anthropic.com/v1/messages?beta=true';
export const START_MS = Date.UTC(2026, 2, 4, 9);

export const text = (words) => ({ type: 'text', text: words });
export const user = (...content) => ({
  role: 'user',
  content: content.map((part) => (typeof part === 'string' ? text(part) : part)),
});
export const assistant = (...content) => ({ ...user(...content), role: 'assistant' });
export const call = (id, name, input = {}) => ({ type: 'tool_use', id, name, input });
export const result = (id, content) => ({ type: 'tool_result', tool_use_id: id, content });
export const tool = (name, description = `Runs ${name}.`) => ({
  name,
  description,
  input_schema: { type: 'object' },
});

/** A whole reply of the API. */
export function message(content, { usage = {}, ...fields } = {}) {
  return {
    id: 'msg_1',
    type: 'message',
    role: 'assistant',
    model: 'claude-sonnet-4-6',
    content: assistant(...[content].flat()).content,
    stop_reason: 'end_turn',
    stop_sequence: null,
    usage: {
      input_tokens: 10,
      cache_creation_input_tokens: 0,
      cache_read_input_tokens: 0,
      output_tokens: 5,
      ...usage,
    },
    ...fields,
  };
}

function blockEvents(block, cut) {
  const deltas = (type, field, whole) => cut(whole).map((piece) => ({ type, [field]: piece }));
  if (block.type === 'text') {
    const citations = (block.citations ?? []).map((citation) => ({ type: 'citations_delta', citation }));
    return [{ type: 'text', text: '' }, ...citations, ...deltas('text_delta', 'text', block.text)];
  }
  if (block.type === 'thinking') {
    const signature = { type: 'signature_delta', signature: block.signature };
    return [
      { type: 'thinking', thinking: '' },
      ...deltas('thinking_delta', 'thinking', block.thinking),
      signature,
    ];
  }
  if (!block.type.endsWith('tool_use')) return [block];
  const input = Object.keys(block.input).length > 0 ? JSON.stringify(block.input) : '';
  return [{ ...block, input: {} }, ...deltas('input_json_delta', 'partial_json', input)];
}

/** The events in which the API streams a message. `cut` divides a text into its deltas. */
export function streamOf(whole, cut = (all) => [all.slice(0, 3), all.slice(3)]) {
  const { content, stop_reason, stop_sequence, usage } = whole;
  const start = {
    ...whole,
    content: [],
    stop_reason: null,
    stop_sequence: null,
    usage: { ...usage, output_tokens: 1 },
  };
  return [
    { type: 'message_start', message: start },
    { type: 'ping' },
    ...content.flatMap((block, index) => {
      const [opening, ...deltas] = blockEvents(block, cut);
      return [
        { type: 'content_block_start', index, content_block: opening },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ];
    }),
    {
      type: 'message_delta',
      delta: { stop_reason, stop_sequence },
      usage: { input_tokens: null, output_tokens: usage.output_tokens },
    },
    { type: 'message_stop' },
  ];
}

/** With the padding that the API puts in its JSON. */
export const sse = (events) =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event).slice(0, -1)}   }\n\n`).join('');

export const headerList = (headers) => Object.entries(headers).map(([name, value]) => ({ name, value }));

/** One entry, by default with a whole message. `content` and `response` replace what a recorder writes differently. */
export function entry({
  body = {},
  reply = message('Hello.'),
  content = { mimeType: 'application/json', text: JSON.stringify(reply) },
  second = 0,
  headers = {},
  request = {},
  response = {},
} = {}) {
  return {
    startedDateTime: new Date(START_MS + second * 1000).toISOString(),
    time: 420,
    request: {
      method: 'POST',
      url: MESSAGES_URL,
      headers: headerList({ 'x-api-key': API_KEY, ...headers }),
      postData: {
        mimeType: 'application/json',
        text: JSON.stringify({ model: 'claude-sonnet-4-6', messages: [user('Hi')], ...body }),
      },
      ...request,
    },
    response: { status: 200, headers: [], content, ...response },
    cache: {},
    timings: { send: 0, wait: 400, receive: 20 },
  };
}

export const harOf = (entries, creator = 'A recorder') => ({
  log: { version: '1.2', creator: { name: creator, version: '1' }, entries },
});

/** One request for each turn, each repeating the history as Claude Code does, a second apart. */
export function conversation(turns, { session = 'session-1', agent = '', second = 0, ...shared } = {}) {
  const history = [];
  return turns.map(({ say, reply = 'Done.', usage, at, model = 'claude-sonnet-4-6', ...body }, index) => {
    const said = user(...[say].flat());
    const marked = user(...said.content.slice(0, -1), {
      ...said.content.at(-1),
      cache_control: { type: 'ephemeral' },
    });
    const answer = message(reply, { id: `msg_${session}${agent}_${second + index}`, usage, model });
    const messages = [...history, marked];
    history.push(said, assistant(...answer.content));
    return entry({
      body: {
        model,
        messages,
        system: [text('You are terse.')],
        tools: [tool('Bash'), tool('Read')],
        ...shared,
        ...body,
      },
      reply: answer,
      second: at ?? second + index,
      headers: { 'x-claude-code-session-id': session, ...(agent && { 'x-claude-code-agent-id': agent }) },
    });
  });
}

/** A zip archive of `{name: bytes}`. `declaredSize` lies about how large each file is. */
export function zipOf(files, { declaredSize } = {}) {
  const [bodies, directory] = [[], []];
  let offset = 0;
  const numbers = (...pairs) =>
    Buffer.concat(
      pairs.map(([size, value]) => {
        const bytes = Buffer.alloc(size);
        bytes.writeUIntLE(value, 0, size);
        return bytes;
      }),
    );
  for (const [file, content] of Object.entries(files)) {
    const [name, bytes] = [Buffer.from(file), Buffer.from(content)];
    const packed = zlib.deflateRawSync(bytes);
    const sizes = [
      [4, zlib.crc32(bytes)],
      [4, packed.length],
      [4, declaredSize ?? bytes.length],
    ];
    const facts = numbers([2, 20], [2, 0x800], [2, 8], [4, 0], ...sizes, [2, name.length], [2, 0]);
    const body = Buffer.concat([numbers([4, 0x04034b50]), facts, name, packed]);
    directory.push(
      Buffer.concat([numbers([4, 0x02014b50], [2, 20]), facts, Buffer.alloc(10), numbers([4, offset]), name]),
    );
    bodies.push(body);
    offset += body.length;
  }
  const listing = Buffer.concat(directory);
  const end = numbers(
    [4, 0x06054b50],
    [4, 0],
    [2, bodies.length],
    [2, bodies.length],
    [4, listing.length],
    [4, offset],
    [2, 0],
  );
  return Buffer.concat([...bodies, listing, end]);
}
