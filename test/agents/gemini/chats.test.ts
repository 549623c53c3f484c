import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { GOOGLE_PRICES } from '../../../main/agents/gemini/prices.ts';
import { historyOf } from '../../support/history.ts';
import { sandbox } from '../../support/test-sandbox.ts';
import { CCUSAGE } from '../../support/transcripts.ts';
import { play, recordings } from './recordings.ts';

const ID = '0a1b2c3d-0000-4000-8000-000000000000';
const CHAT = '.gemini/tmp/shop/chats/session-2026-01-05T10-00-0a1b2c3d.json';
const timestamp = '2026-01-05T10:00:00.000Z';
const HEADER = { sessionId: ID, projectHash: 'f00d', startTime: timestamp, lastUpdated: timestamp };
const TOKENS = { input: 1000, cached: 600, output: 30, thoughts: 7, tool: 5, total: 1042 };

const prompt = (id, content) => ({ id, timestamp, type: 'user', content });
const reply = (id, fields = {}) => ({
  id,
  timestamp,
  type: 'gemini',
  content: 'Done.',
  model: 'gemini-2.5-pro',
  tokens: TOKENS,
  ...fields,
});
const lines = (records, end = '\n') => records.map((record) => JSON.stringify(record) + end).join('');

async function read(box) {
  const history = historyOf(box, [{ agent: 'gemini', home: path.join(box.home, '.gemini') }]);
  await history.refresh();
  return history;
}

test('counts what it does not know, and reads the rest of a file saved with a BOM and CRLF', async () => {
  const box = sandbox();
  const unknown = [{ $fold: 1 }, { id: 'x', type: 'novel' }, reply('y', { tokens: { input: '9' } }), [1]];
  box.write(
    `${CHAT}l`,
    `\uFEFF${lines([HEADER, prompt('1', 'Paint it'), ...unknown, reply('2')], '\r\n')}{"id\r\n`,
  );
  const history = await read(box);
  expect(await history.skippedLines()).toMatchObject({ count: 5, agents: { gemini: 5 } });
  expect(await history.tokens()).toEqual({ [`gemini:${ID}`]: TOKENS.total });
});

test("counts an older client's chat once, also after a resume has copied it", async () => {
  const box = sandbox();
  const messages = [prompt('1', 'Paint it'), reply('2')];
  box.write(CHAT, JSON.stringify({ ...HEADER, messages }, null, 2));
  const history = await read(box);
  expect(await history.found('paint')).toEqual([`gemini:${ID}`]);
  box.write(`${CHAT}l`, lines([HEADER, ...messages, prompt('3', 'Again'), reply('4')]));
  await history.refresh();
  expect(await history.tokens()).toEqual({ [`gemini:${ID}`]: 2 * TOKENS.total });
  expect((await history.entries(`gemini:${ID}`)).map(({ text }) => text)).toEqual([
    'Paint it',
    'Done.',
    'Again',
    'Done.',
  ]);
});

test('marks what the user rewound, and keeps its cost', async () => {
  const box = sandbox();
  box.write(
    `${CHAT}l`,
    lines([HEADER, prompt('1', 'Red'), reply('2'), { $rewindTo: '1' }, prompt('3', 'Blue')]),
  );
  const history = await read(box);
  expect((await history.entries(`gemini:${ID}`)).map(({ rewound }) => rewound)).toEqual([true, true, false]);
  expect(await history.tokens()).toEqual({ [`gemini:${ID}`]: TOKENS.total });
});

test('leaves a model without a price unpriced', async () => {
  const box = sandbox();
  box.write(`${CHAT}l`, lines([HEADER, reply('1', { model: 'gemini-2.5-pro-experimental' })]));
  const { rows } = await (await read(box)).report({ by: 'model' });
  expect(rows).toMatchObject([{ totalTokens: TOKENS.total, totalCost: null }]);
});

test('agrees with ccusage on the recordings, and on every price', { tags: ['release'] }, async () => {
  const box = sandbox();
  for (const name of Object.keys(recordings)) Array.from(play(name, path.join(box.home, '.gemini')));
  const long = { ...TOKENS, input: 300_000, total: 300_042 };
  const priced = Object.keys(GOOGLE_PRICES.models).flatMap((model, index) =>
    [TOKENS, long].map((tokens, day) =>
      reply(`${model} ${day}`, {
        model,
        tokens,
        timestamp: new Date(Date.UTC(2026, day, index + 1)).toISOString(),
      }),
    ),
  );
  box.write(`${CHAT}l`, lines([HEADER, ...priced]));
  const theirs = await box.exec(process.execPath, [
    fs.realpathSync(CCUSAGE[0]),
    'gemini',
    ...CCUSAGE.slice(2),
  ]);
  const ours = await box.perch('usage', '--agent', 'gemini', '--json');
  const days = ({ stdout }, cost) =>
    JSON.parse(stdout).daily.map((day) => [
      day.date,
      day.totalTokens,
      day.cacheReadTokens,
      cost(day.totalCost),
    ]);
  expect(days(ours, Number).length).toBeGreaterThan(priced.length);
  expect(days(ours, Number)).toEqual(days(theirs, (usd) => expect.closeTo(usd, 6)));
});

test('finds a word that a tool printed in colour', async () => {
  const box = sandbox();
  const result = [{ functionResponse: { id: 'c', response: { output: '\x1b[31mENOENT\x1b[0m' } } }];
  const call = { id: 'c', name: 'run_shell_command', args: { command: 'ls' }, status: 'success', result };
  box.write(`${CHAT}l`, lines([HEADER, prompt('1', 'List it'), reply('2', { toolCalls: [call] })]));
  expect(await (await read(box)).found('ENOENT')).toEqual([`gemini:${ID}`]);
});
