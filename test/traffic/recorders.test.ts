import zlib from 'node:zlib';
import { describe, expect, test } from 'vitest';
import {
  call,
  conversation,
  entry,
  harOf,
  headerList,
  message,
  sse,
  streamOf,
  text,
  zipOf,
} from '../support/hars.ts';
import { replay } from '../support/replays.ts';
import { sandbox } from '../support/test-sandbox.ts';

const REPLY = message(
  [text('Il pleut à Zürich 👋🏽'), call('t1', 'weather', { city: 'Zürich' }), call('t2', 'clock')],
  {
    stop_reason: 'tool_use',
    usage: {
      input_tokens: 7,
      output_tokens: 31,
      cache_read_input_tokens: 100,
      cache_creation_input_tokens: 20,
    },
  },
);
const STREAM = sse(streamOf(REPLY));
const SUMMARY = {
  entries: 1,
  exchanges: 1,
  failed: 0,
  usage: { input: 7, output: 31, cacheRead: 100, cacheWrite: 20 },
  toolCalls: ['weather', 'clock'],
  models: ['claude-sonnet-4-6'],
  lastText: 'Il pleut à Zürich 👋🏽',
};
const base64 = (bytes) => ({ encoding: 'base64', text: Buffer.from(bytes).toString('base64') });
const encoded = (name) => ({ headers: headerList({ 'Content-Encoding': name }) });
const halves = (bytes, encoding) =>
  JSON.stringify([bytes.subarray(0, 10), bytes.subarray(10)].map((half) => half.toString(encoding)));

/** A zstd frame of one uncompressed block. */
function zstd(words) {
  const [bytes, block] = [Buffer.from(words), Buffer.alloc(3)];
  block.writeUIntLE((bytes.length << 3) | 1, 0, 3);
  return Buffer.concat([Buffer.from('28b52ffd0058', 'hex'), block, bytes]);
}

describe('reads the same reply', () => {
  test.each([
    ['as a whole message', { reply: REPLY }],
    ['as a raw stream', { content: { text: STREAM } }],
    [
      'as a stream with CRLF and no last blank line',
      { content: { text: STREAM.replaceAll('\n', '\r\n').trimEnd() } },
    ],
    ['decoded, with the gzip header left on', { content: { text: STREAM }, response: encoded('gzip') }],
    ['in base64, with the brotli header left on', { content: base64(STREAM), response: encoded('br') }],
    ['as a base64 message', { content: base64(JSON.stringify(REPLY)) }],
    ['still gzipped', { content: base64(zlib.gzipSync(STREAM)), response: encoded('gzip') }],
    ['still deflated', { content: base64(zlib.deflateSync(STREAM)) }],
    ['still in brotli', { content: base64(zlib.brotliCompressSync(STREAM)), response: encoded('br') }],
    ['still in zstd', { content: base64(zstd(STREAM)) }],
    [
      'in Polly’s base64 chunks',
      { content: { encoding: 'base64', text: halves(zlib.gzipSync(STREAM), 'base64') } },
    ],
    [
      'in Polly’s older hex chunks',
      { content: { _isBinary: true, text: halves(zlib.gzipSync(STREAM), 'hex') } },
    ],
    [
      'when the client aborted after its end',
      { content: { text: STREAM }, response: { _error: 'net::ERR_ABORTED' } },
    ],
    ['from a gateway', { reply: REPLY, request: { url: 'http://gateway.test:81/anthropic/v1/messages' } }],
  ])('%s', async (_name, parts) => {
    const report = await replay(sandbox(), [entry(parts)]);
    expect(report.summary).toEqual(SUMMARY);
    expect(report.requests[0].reply).toEqual(REPLY.content);
    expect(report.source.problems).toEqual([]);
  });
});

describe('tells a failure from a reply that was not kept', () => {
  const events = streamOf(REPLY);
  const overloaded = { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } };
  const halfCall = { ...call('t1', 'weather'), _input_json_str: '{"ci' };
  test.each([
    [
      'an HTTP error',
      { reply: overloaded, response: { status: 529 } },
      'HTTP 529: overloaded_error: Overloaded',
      0,
    ],
    [
      'a gateway’s error page',
      { content: { text: '<h1>Bad</h1>' }, response: { status: 502 } },
      'HTTP 502: <h1>Bad</h1>',
      0,
    ],
    [
      'an error event',
      { content: { text: sse([events[0], overloaded]) } },
      'overloaded_error: Overloaded',
      1,
    ],
    [
      'a stream cut inside a call',
      { content: { text: sse(events.slice(0, 8)) } },
      'The stream ended early.',
      1,
    ],
    [
      'a stream cut inside an event',
      { content: { text: sse(events.slice(0, 4)).slice(0, -20) } },
      'The stream ended early.',
      1,
    ],
    [
      'cc-dump’s broken stream',
      { reply: message([halfCall], { stop_reason: null }) },
      'The stream ended early.',
      5,
    ],
    ['mitmproxy’s dropped socket', { content: { text: '' } }, 'The reply was empty.', 0],
    [
      'mitmproxy’s missing response',
      { content: {}, response: { status: 0, _error: 'refused' } },
      'refused',
      0,
    ],
    [
      'Chrome’s aborted stream',
      { content: { size: 9 }, response: { _error: 'net::ERR_ABORTED' } },
      'net::ERR_ABORTED',
      0,
    ],
    [
      'Playwright’s aborted stream',
      { content: { size: -1 }, response: { _failureText: 'aborted' } },
      'aborted',
      0,
    ],
  ])('%s', async (_name, parts, error, output) => {
    const { summary, requests } = await replay(sandbox(), [entry(parts)]);
    expect(summary).toMatchObject({
      exchanges: 1,
      failed: 1,
      usage: { output },
      toolCalls: [],
      lastText: null,
    });
    expect(requests[0].error).toBe(error);
  });

  test.each([
    ['Firefox', { content: { comment: 'Response bodies are not included.' }, response: { _error: null } }],
    ['mitmproxy, streaming', { content: { text: '' }, request: { postData: { text: null } } }],
    ['Fiddler', { content: { text: '', encoding: 'base64' }, request: { postData: { text: '' } } }],
  ])('no bodies from %s', async (_name, parts) => {
    const { summary, notices } = await replay(sandbox(), [entry(parts)]);
    expect(summary).toMatchObject({ exchanges: 1, failed: 0 });
    expect(notices).toEqual([expect.stringMatching(/Bodies are missing.*perch record/)]);
  });
});

test('counts only posts for messages, even where cc-dump mislabels a token count', async () => {
  const counted = { reply: { input_tokens: 22 } };
  const { summary } = await replay(sandbox(), [
    entry(counted),
    entry({ ...counted, request: { url: 'https://api.anthropic.com/v1/messages/count_tokens' } }),
    entry({ request: { method: 'OPTIONS' } }),
    entry({ request: { url: 'https://example.test/?next=/v1/messages' } }),
    entry({ reply: REPLY }),
  ]);
  expect(summary).toEqual({ ...SUMMARY, entries: 5 });
});

test('lists a connector’s call with its request, but not in the summary', async () => {
  const reply = message([{ ...call('m', 'lookup'), type: 'mcp_tool_use' }, call('t', 'clock')]);
  const { summary, requests } = await replay(sandbox(), [entry({ reply })]);
  expect([summary.toolCalls, requests[0].toolCalls]).toEqual([['clock'], ['lookup', 'clock']]);
});

test('orders requests by their start, to the microsecond and across time zones', async () => {
  const at = (startedDateTime, words) => ({ ...entry({ reply: message(words) }), startedDateTime });
  const { requests } = await replay(sandbox(), [
    at('2026-03-04T09:00:00.1239990+00:00', 'third'),
    at('2026-03-04T09:00:00.123001Z', 'second'),
    at('2026-03-04T10:30:00.000+02:00', 'first'),
  ]);
  expect(requests.map(({ answered }) => answered)).toEqual(['first', 'second', 'third']);
});

describe('reads Playwright’s attached bodies', () => {
  const [sent, received] = [`${'a'.repeat(40)}.json`, `${'b'.repeat(40)}.dat`];
  const attached = (name) =>
    harOf([entry({ request: { postData: { text: '', _file: sent } }, content: { _file: name } })]);
  const bodies = { [sent]: entry().request.postData.text, [received]: STREAM };

  test('from its archive', async () => {
    const report = await replay(
      sandbox(),
      zipOf({ 'har.har': JSON.stringify(attached(received)), ...bodies }),
      'a.har.zip',
    );
    expect([report.summary, report.requests[0].asked]).toEqual([SUMMARY, 'Hi']);
  });

  test('from beside the HAR, but no other file', async () => {
    const box = sandbox();
    for (const [name, body] of Object.entries({ ...bodies, 'private.txt': STREAM })) box.write(name, body);
    expect((await replay(box, attached(received))).summary).toEqual(SUMMARY);
    const { summary, source } = await replay(box, attached('private.txt'));
    expect(summary.lastText).toBeNull();
    expect(source.problems).toEqual([{ entry: 1, reason: expect.stringContaining('not beside the HAR') }]);
  });
});

describe('gives the same result for a file', () => {
  const har = harOf(
    conversation([{ say: 'Où est "C:\\logs\\"? 🚀' }, { say: 'Et après ?', system: [text('Sois bref.')] }]),
  );
  const clean = JSON.stringify(har);
  const reversed = (value) =>
    JSON.stringify(value, (_key, inner) =>
      inner?.constructor === Object ? Object.fromEntries(Object.entries(inner).toReversed()) : inner,
    );
  const withBodies = (rewrite) =>
    JSON.stringify(har, (key, value) => (key === 'postData' ? rewrite(value.text) : value));
  const escape = (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  test.each([
    ['with a byte order mark', `\ufeff${clean}`],
    ['indented, with CRLF', JSON.stringify(har, null, '\t').replaceAll('\n', '\r\n')],
    ['with its keys in another order', reversed(har)],
    ['in ASCII, as Python writes it', clean.replace(/[^ -~]/g, escape)],
    [
      'with quotes and slashes escaped, as .NET and PHP write them',
      clean.replace(/\\./g, (pair) => (pair === '\\"' ? '\\u0022' : pair)).replaceAll('/', '\\/'),
    ],
    [
      'with indented request bodies',
      withBodies((body) => ({ text: JSON.stringify(JSON.parse(body), null, 2) })),
    ],
    ['with gzipped request bodies', withBodies((body) => base64(zlib.gzipSync(body)))],
    [
      'with other things around its entries',
      JSON.stringify({ entries: [1], log: { pages: [{ entries: [2] }], ...har.log }, more: {} }),
    ],
    ['gzipped', zlib.gzipSync(clean)],
    ['in zlib, as a .zhar is', zlib.deflateSync(clean)],
    ['zipped by macOS', zipOf({ '__MACOSX/a/._B.HAR': 'junk', 'a/B.HAR': clean })],
  ])('%s', async (_name, saved) => {
    const box = sandbox();
    const expected = await replay(box, clean);
    expect(expected.requests.map(({ hasPromptChange }) => hasPromptChange)).toEqual([false, true]);
    expect(await replay(box, saved, 'Mes données/Été 2026.HAR')).toEqual(expected);
  });
});
