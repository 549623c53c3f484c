import zlib from 'node:zlib';
import { expect, test } from 'vitest';
import { HarReader } from '../../main/traffic/har/har-reader.ts';
import { API_KEY, entry, harOf, message, sse, streamOf, zipOf } from '../support/hars.ts';
import { sandbox } from '../support/test-sandbox.ts';

const streamSaying = (words) => sse(streamOf(message(words)));
const streamed = (text, second = 0) => entry({ content: { text }, second });

async function open(box, content) {
  const reader = new HarReader(box.write('a.har', content));
  const { exchanges } = (await reader.read()).traffic;
  return (index) => reader.recordedReply(exchanges[index]);
}

test.each([
  ['plain', (text) => `\ufeff${text}`],
  ['gzipped', (text) => zlib.gzipSync(text)],
  ['zipped', (text) => zipOf({ 'har.har': text })],
])('gives each reply of a %s file as it was recorded', async (_name, pack) => {
  const [first, second] = [streamSaying('Zürich'), streamSaying('Genève 👋🏽')];
  const entries = [
    entry({ request: { method: 'GET' } }),
    streamed(first, 5),
    null,
    entry({ content: { encoding: 'base64', text: zlib.gzipSync(second).toString('base64') } }),
    streamed('Not a reply'),
    entry({ content: {} }),
  ];
  const recorded = await open(sandbox(), pack(JSON.stringify(harOf(entries), null, 2)));
  expect(await Promise.all([0, 1, 2, 3].map(recorded))).toEqual([first, second, 'Not a reply', null]);
});

test('shows no key, whether a stream brings it whole or in pieces', async () => {
  const recorded = await open(
    sandbox(),
    harOf([streamed(`: for ${API_KEY}\n\n${streamSaying('Hi')}`), streamed(streamSaying(API_KEY))]),
  );
  expect(await recorded(0)).toBe(`: for [masked]\n\n${streamSaying('Hi')}`);
  await expect(recorded(1)).rejects.toThrow('This reply holds a credential');
});

test('does not pass off another reply once the file is rewritten', async () => {
  const box = sandbox();
  const recorded = await open(box, harOf([streamed(streamSaying('One'))]));
  box.write('a.har', harOf([streamed(streamSaying('Two'), 1)]));
  await expect(recorded(0)).rejects.toThrow('The file has changed');
});
