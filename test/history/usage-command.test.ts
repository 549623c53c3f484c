import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { chunk } from 'es-toolkit';
import { describe, expect, test } from 'vitest';
import { parseUsage } from '../../main/traffic/anthropic/usage.ts';
import { keepInHistory } from '../../main/history/keep-replay.ts';
import { generateTranscripts } from '../support/generated-transcripts.ts';
import { CLI, kill, until } from '../support/sandbox.ts';
import { sandbox } from '../support/test-sandbox.ts';
import { CCUSAGE, prompt, reply, searchFor, SONNET, transcriptOf, usageOf } from '../support/transcripts.ts';

const MILLION = { input_tokens: 1e6 };
const tokensOf = ({
  date,
  inputTokens,
  outputTokens,
  cacheCreationTokens,
  cacheReadTokens,
  totalTokens,
}) => ({
  date,
  inputTokens,
  outputTokens,
  cacheCreationTokens,
  cacheReadTokens,
  totalTokens,
});

async function expectSameAsCcusage(box) {
  const [ours, theirs] = [await usageOf(box), JSON.parse((await box.exec(process.execPath, CCUSAGE)).stdout)];
  expect(ours.daily.map(tokensOf)).toEqual(theirs.daily.map(tokensOf));
  expect(ours.totals.totalCost).toBeCloseTo(theirs.totals.totalCost, 6);
  return ours.totals;
}

describe('counting', () => {
  test.each([
    ['at once', 'usage', 3],
    ['with its text', 'search', 3],
    ['line by line', 'usage', 1],
  ])('a response that runs past midnight has ccusage’s day, read %s', async (_, command, linesAtOnce) => {
    const box = sandbox();
    box.env.TZ = 'UTC';
    const times = ['01T23:59:58', '01T23:59:59', '02T00:00:01'].map((time) => `2026-03-${time}.000Z`);
    const outputs = { late: [1, 1, 500], early: [1, 30, 30], even: [4, 4, 4] };
    for (const [id, counts] of Object.entries(outputs)) {
      const lines = counts.map((output_tokens, no) => reply(id, { output_tokens }, { timestamp: times[no] }));
      for (const some of chunk(lines, linesAtOnce)) {
        transcriptOf(box, id).append(...some);
        await box.perch(command);
      }
    }
    await expectSameAsCcusage(box);
    expect((await usageOf(box)).daily.map(({ outputTokens }) => outputTokens)).toEqual([34, 500]);
  });

  test('agrees with ccusage day by day, after a kill mid-scan and with two commands at once', async () => {
    const box = sandbox();
    box.env.TZ = 'Asia/Kathmandu';
    const { tokens } = generateTranscripts(box.claudeDir, { megabytes: 30 });
    const killed = box.spawn(process.execPath, [CLI, 'usage']);
    await until(
      () => killed.exitCode !== null || fs.statSync(path.join(box.perchHome, 'usage.db-wal')).size > 150_000,
    );
    await kill(killed);
    const [totals, other] = await Promise.all([expectSameAsCcusage(box), usageOf(box)]);
    expect(totals).toMatchObject({
      inputTokens: tokens.input,
      outputTokens: tokens.output,
      cacheReadTokens: tokens.cacheRead,
    });
    expect(other.totals).toEqual(totals);
  });

  test('counts a message once across lines and forks, for the session that made it', async () => {
    const box = sandbox();
    const copy = () => reply('a', { input_tokens: 100 });
    transcriptOf(box, 'fork').append(
      { ...copy(), requestSessionId: 'first' },
      reply('b', { output_tokens: 7 }),
    );
    await usageOf(box);
    transcriptOf(box, 'first').append(copy(), copy(), copy());
    const { totals, sessions } = await usageOf(box, '--by', 'session');
    expect(totals.inputTokens).toBe(100);
    expect(sessions.map(({ sessionId, totalTokens }) => [sessionId, totalTokens])).toEqual([
      ['first', 100],
      ['fork', 7],
    ]);
  });

  test('keeps the final output of a message that spans two reads', async () => {
    const box = sandbox();
    const session = transcriptOf(box, 's');
    session.append(reply('a', { output_tokens: 9 }), reply('a', { output_tokens: 9 }));
    expect((await usageOf(box)).totals.outputTokens).toBe(9);
    session.append(reply('a', { output_tokens: 159 }));
    expect((await usageOf(box)).totals.outputTokens).toBe(159);
  });

  test('like ccusage, tells a reused message id from a side question’s replay', async () => {
    const box = sandbox();
    const session = transcriptOf(box, 's');
    session.appendToAgent('aside', reply('b', { input_tokens: 5000 }, { requestId: 'req_aside' }));
    session.append(
      reply('a', { input_tokens: 1 }),
      reply('a', { input_tokens: 20 }, { requestId: 'req_2' }),
      reply('b', { input_tokens: 300 }),
    );
    expect((await expectSameAsCcusage(box)).inputTokens).toBe(321);
  });

  test('counts a kept replay once, with or without request ids, and prefers the transcript’s text', async () => {
    const box = sandbox();
    const atMs = Date.now();
    const response = (id) => ({
      key: `msg_${id}`,
      request: null,
      subagentId: null,
      atMs,
      model: SONNET,
      contextTokens: 1e6,
      tokens: parseUsage(MILLION),
    });
    const kept = {
      id: 's',
      title: 'Fix the walrus',
      cwd: null,
      responses: [response('a'), response('b')],
      agent: 'claude',
      entries: [{ atMs, kind: 'prompt', text: 'Fix the walrus', subagentId: null }],
      subagents: [],
    };
    expect((await keepInHistory(box.perchHome, [kept])).addedMessages).toBe(2);
    expect((await keepInHistory(box.perchHome, [kept])).addedMessages).toBe(0);
    expect(await searchFor(box, 'walrus')).toMatchObject([{ filePath: null, match: { count: 1 } }]);
    const session = transcriptOf(box, 's');
    session.append(prompt('Fix the walrus'), reply('a', MILLION));
    expect((await usageOf(box)).totals.totalCost).toBe(6);
    expect(await searchFor(box, 'walrus')).toMatchObject([{ projectPath: session.cwd, match: { count: 1 } }]);
  });
});

describe('reports', () => {
  test('use local days, and the folder that each session started in', async () => {
    const box = sandbox();
    box.env.TZ = 'America/New_York';
    const at = (timestamp, id) => reply(id, MILLION, { timestamp });
    transcriptOf(box, 'a', '/srv/my-app').append(at('2026-03-08T04:59:59Z', 1), {
      ...at('2026-03-08T05:00:00Z', 2),
      cwd: '/tmp',
    });
    transcriptOf(box, 'b', '/srv/my/app').append(at('2026-03-09T04:00:00Z', 3));
    const days = async (...args) => (await usageOf(box, ...args)).daily.map(({ date }) => date);
    expect(await days()).toEqual(['2026-03-07', '2026-03-08', '2026-03-09']);
    expect(await days('--since', '20260308', '--until', '2026-03-08')).toEqual(['2026-03-08']);
    expect(await days('--since', '2026/3/9', '--until', 'yesterday')).toEqual(['2026-03-09']);
    expect(
      [await days('--until', '2026-03'), await days('--since', '7d')].map(({ length }) => length),
    ).toEqual([3, 0]);
    expect((await usageOf(box, '--by', 'project')).projects).toMatchObject([
      { projectPath: '/srv/my-app', totalCost: 6 },
      { projectPath: '/srv/my/app', totalCost: 3 },
    ]);
  });

  test('apply long-context rates to each request, not to their sum', async () => {
    const box = sandbox();
    const sized = (id, input_tokens) => reply(id, { input_tokens }, { model: 'claude-sonnet-4-5' });
    transcriptOf(box, 's').append(sized(1, 150_000), sized(2, 150_000), sized(3, 250_000));
    expect((await usageOf(box)).totals.totalCost).toBeCloseTo(0.9 + 1.5, 9);
  });

  test('show an unknown model as unpriced until the user gives it a price', async () => {
    const box = sandbox();
    transcriptOf(box, 's').append(reply('a', MILLION, { model: 'claude-next-9' }));
    expect((await usageOf(box)).totals).toMatchObject({ totalCost: null, unpricedModels: ['claude-next-9'] });
    const { stdout } = await box.perch('usage');
    expect(stdout).toMatch(/Total .* unpriced\n/);
    expect(stdout).not.toContain('$0');

    const file = path.join(box.perchHome, 'prices.json');
    box.write(file, { models: { 'claude-next-9': { input: '7' } } });
    expect((await box.perch('usage')).stderr).toMatch(/prices\.json, line 1: input is not used/);
    const price = { input: 7, output: 1, cacheWrite5m: 1, cacheWrite1h: 1, cacheRead: 1 };
    box.write(file, `\ufeff${JSON.stringify({ models: { 'claude-next-9': price } })}\r\n`);
    expect((await usageOf(box)).totals).toMatchObject({ totalCost: 7, unpricedModels: [] });
    box.write(file, { models: { 'claude-nxet-9': price } });
    expect(await box.perch('usage')).toMatchObject({
      stdout: expect.stringContaining('and your own in prices.json'),
      stderr: expect.stringContaining('claude-nxet-9 in prices.json is not used'),
    });
  });

  test('keep a title as text, in CSV and in a terminal', async () => {
    const box = sandbox();
    transcriptOf(box, 's', '/\x1bshop').append(prompt('=HYPERLINK("x"), é\x1b[2J'), reply('a', MILLION));
    expect((await box.perch('usage', '--csv', '--by', 'session')).stdout.split('\r\n')[1]).toBe(
      `"s","'=HYPERLINK(""x""), é [2J","/ shop",1000000,0,0,0,1000000,3,""`,
    );
    expect((await box.perch('usage', '--by', 'session')).stdout).not.toContain('\x1b');
  });

  test('are empty in an empty home, and refuse wrong options', async () => {
    const box = sandbox();
    expect(await usageOf(box)).toMatchObject({ daily: [], totals: { totalTokens: 0, totalCost: 0 } });
    for (const args of [
      ['--since', '2026-02-30'],
      ['--by', 'year'],
      ['--since', '2026-02-02', '--until', '2026-02-01'],
    ])
      expect((await box.perch('usage', ...args)).code).toBe(2);
  });
});

describe('the history', () => {
  const databaseOf = (box) => path.join(box.perchHome, 'usage.db');

  test('outlives the transcripts, covers added folders, and is private', async () => {
    const box = sandbox();
    const session = transcriptOf(box, 's');
    session.append(reply('a', MILLION));
    box.write('work/projects/p/t.jsonl', reply('b', MILLION));
    box.write(path.join(box.perchHome, 'settings.json'), { claudeDirs: ['~/work'] });
    await usageOf(box);
    session.remove();
    expect((await usageOf(box)).totals.totalCost).toBe(6);
    expect(fs.statSync(databaseOf(box)).mode & 0o777).toBe(0o600);
  });

  test('warns of settings that it cannot read, since they may add folders', async () => {
    const box = sandbox();
    const settings = box.write(path.join(box.perchHome, 'settings.json'), '');
    fs.writeFileSync(settings, '\ufeff{"claudeDirs":["~/work"]}', 'utf16le');
    expect((await box.perch('usage')).stderr).toContain(settings);
  });

  test('counts ~/.config/claude beside ~/.claude, and each folder of a list once', async () => {
    const box = sandbox();
    for (const [power, folder] of ['.claude', '.config/claude', 'work'].entries())
      box.write(`${folder}/projects/shop/s${power}.jsonl`, reply(power, { input_tokens: 10 ** power }));
    delete box.env.CLAUDE_CONFIG_DIR;
    expect((await usageOf(box)).totals.totalTokens).toBe(11);
    box.env.CLAUDE_CONFIG_DIR = `${box.claudeDir},${box.home}/work,${box.home}/work/`;
    expect((await usageOf(box)).totals.totalTokens).toBe(111);
  });

  test('takes a sync tool’s copy of a transcript for the same session', async () => {
    const box = sandbox();
    const session = transcriptOf(box, randomUUID());
    session.append(prompt('The walrus'), reply('a', MILLION));
    fs.copyFileSync(session.file, session.file.replace('.jsonl', ' (conflicted copy).jsonl'));
    session.append(prompt('The walrus again'));
    expect(await searchFor(box, 'walrus')).toMatchObject([
      { id: session.id, filePath: session.file, match: { count: 2 } },
    ]);
    expect((await usageOf(box)).totals.totalCost).toBe(3);
  });
});
