import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { historyOf } from '../support/history.ts';
import { until } from '../support/sandbox.ts';
import { sandbox } from '../support/test-sandbox.ts';
import {
  prompt,
  reply,
  searchFor,
  toolResult,
  toolUse,
  transcriptOf,
  usageOf,
} from '../support/transcripts.ts';

function pastSessions(box) {
  const cart = transcriptOf(box, 'cart-session', "Ann's shop");
  const old = { timestamp: '2026-01-05T10:00:00Z', gitBranch: 'fix/rounding' };
  cart.append(
    prompt('The café total is wrong <b>again</b>\n```\n# not a heading', old),
    toolUse('t', 'Bash', { command: 'npm run migrate:ledger' }, old),
    toolResult('t', 'secret-output', old),
    reply(
      'a',
      { input_tokens: 1e6 },
      { content: '数据库迁移已完成. The **walrus** is fixed. Try C#.', ...old },
    ),
    { type: 'ai-title', aiTitle: 'Generated' },
    { type: 'custom-title', customTitle: 'Cart *totals*' },
  );
  cart.appendToAgent('a1', reply('s', {}, { content: 'A penguin was found', ...old }));
  transcriptOf(box, 'docs-session', 'manual').append(
    prompt('Is the walrus wrong?'),
    toolUse('e', 'Edit', { file_path: '/srv/a.ts', old_string: 'floorCents', new_string: 'bankersRound' }),
    reply('b', { input_tokens: 2e6 }, { content: 'Ｑｕｏｋｋａ: count++ in C++' }),
  );
  return cart;
}

describe('search', () => {
  async function searching(work) {
    const box = sandbox();
    pastSessions(box);
    const history = historyOf(box);
    await history.refresh();
    await work(async (text) => (await history.search({ text, limit: 10 })).sessions);
  }

  test.each([
    ['walrus', ['docs-session', 'cart-session']],
    ['', ['docs-session', 'cart-session']],
    ['wrong CAFE', ['cart-session']],
    ['"walrus wrong"', ['docs-session']],
    ['"wrong walrus"', []],
    ['migrate:led', ['cart-session']],
    ['迁移', ['cart-session']],
    ['penguin', ['cart-session']],
    ['totals rounding', ['cart-session']],
    ['docs-ses', ['docs-session']],
    ['secret-output', ['cart-session']],
    ['floorCents bankersRound', ['docs-session']],
    ['walrus wr', ['docs-session']],
    ['ｗａｌｒｕｓ', ['docs-session', 'cart-session']],
    ['quokka', ['docs-session']],
    ['C++', ['docs-session']],
    ['"c#"', ['cart-session']],
    ['count', ['docs-session']],
    ['walrus OR penguin', []],
    ['*', []],
  ])('for %j finds %j', (text, ids) =>
    searching(async (search) => expect((await search(text)).map(({ id }) => id)).toEqual(ids)),
  );

  test('marks the words as they were written', () =>
    searching(async (search) => {
      expect((await search('CAFE wro'))[0].match.parts.slice(0, 4)).toEqual([
        'The ',
        'café',
        ' total is ',
        'wro',
      ]);
      expect((await search('迁移'))[0].match.parts.slice(0, 2)).toEqual(['数据库', '迁移']);
    }));

  test.each([
    [
      'TypeError: total is',
      'API Error: 500 {"stack":"at cart\\nTypeError: total is null"}',
      'TypeError: total is',
    ],
    ['cannot read', JSON.stringify({ log: 'at cart\r\n\tcannot read' }, null, 2), 'cannot read'],
    ['C:\\new\\table', JSON.stringify({ file: 'C:\\new\\table.ts' }), 'C:\\\\new\\\\table'],
    ['table', 'C:\\new\\table.ts', 'table'],
    ['ENOENT', '\x1b[31mENOENT\x1b[0m', 'ENOENT'],
    ['ΣΦΑΛΜΑ ΛΟΓΟΣ', 'σφάλμα λόγος', 'σφάλμα λόγος'],
    ['счет', 'Счёт', 'Счёт'],
    ['迁移', '{"error": "\\u6570\\u636e\\u8fc1\\u79fb"}', undefined],
  ])('finds %j in the output %j', async (text, output, marked) => {
    const box = sandbox();
    transcriptOf(box, 's').append(
      prompt('Go'),
      toolUse('t', 'Bash', { command: 'x' }),
      toolResult('t', output),
    );
    const history = historyOf(box);
    await history.refresh();
    const { sessions } = await history.search({ text, limit: 1 });
    expect(sessions.map(({ id, match }) => [id, match.parts[1]])).toEqual([['s', marked]]);
  });

  test('takes in an output with millions of escapes', async () => {
    const box = sandbox();
    const output = JSON.stringify({ log: `${'\n'.repeat(4e6)} walrus` });
    transcriptOf(box, 's').append(toolUse('t', 'Bash', { command: 'x' }), toolResult('t', output));
    const history = historyOf(box);
    await history.refresh();
    expect(await history.found('walrus')).toEqual(['s']);
  });

  test('takes any text as words, and refuses only one that is too long', () =>
    searching(async (search) => {
      const unit = fc.constantFrom(
        '"',
        "'",
        '*',
        '(',
        '^',
        ':',
        '-',
        '\\',
        '\0',
        ' ',
        'NEAR',
        'walrus',
        '\ud83d',
        'é',
        '迁',
      );
      await fc.assert(
        fc.asyncProperty(
          fc.array(unit),
          async (units) => void expect((await search(units.join(''))).length).toBeLessThan(3),
        ),
        { seed: 4, numRuns: 500 },
      );
      await expect(search('x'.repeat(501))).rejects.toThrow('at most 500');
    }));
});

test('a search prefers the phrase and the session’s own conversation, and lists every match', async () => {
  const box = sandbox();
  const session = transcriptOf(box, 's');
  session.appendToAgent('a1', reply('a', {}, { content: 'A velvet otter' }));
  const history = historyOf(box);
  await history.refresh();
  session.append(
    prompt('An otter in velvet'),
    reply('b', {}, { content: `velvet ${'far '.repeat(99)}the velvet otter` }),
  );
  await history.refresh();
  const [{ match }] = (await history.search({ text: 'velvet ot', limit: 1 })).sessions;
  expect(match).toMatchObject({ count: 3, parts: [expect.stringMatching(/^….* the $/), 'velvet ot', 'ter'] });
  expect(await history.matches({ id: 's', text: 'velvet ot' })).toMatchObject({
    matches: [{ position: 0 }, { position: 1, key: match.key }, { position: 0, subagentId: 'a1' }],
    best: 1,
  });
});

test.each([
  ['otter', 1, 'An otter in velvet'],
  ['velvet otter', 2, 'It is a velvet otter'],
  ['otter toy', 0, 'velvet otter toy'],
])('a search for %j prefers what was said to what a tool printed', async (text, best, shown) => {
  const box = sandbox();
  transcriptOf(box, 's').append(
    toolUse('t', 'Bash', { command: 'ls' }),
    toolResult('t', 'velvet otter toy'),
    prompt('An otter in velvet'),
    reply('b', {}, { content: 'It is a velvet otter' }),
  );
  const history = historyOf(box);
  await history.refresh();
  const [{ match }] = (await history.search({ text, limit: 1 })).sessions;
  expect(match.parts.join('')).toBe(shown);
  expect(await history.matches({ id: 's', text })).toMatchObject({ best });
});

test.each(['BRÜCKE', 'brucke', 'ｂｒｕｃｋｅ', 'HARBOUR', 'quay harb'])(
  '%j finds a session by its folder',
  async (text) => {
    const box = sandbox();
    for (const folder of ['Brücke', 'Harbour Quay', 'other'])
      transcriptOf(box, `s${folder.length}`, folder).append(prompt('Go'));
    const history = historyOf(box);
    await history.refresh();
    expect(await history.found(text)).toEqual([/harb/i.test(text) ? 's12' : 's6']);
  },
);

describe('a past session', () => {
  async function served() {
    const box = sandbox();
    const cart = pastSessions(box);
    await box.serve();
    await box.call('history.refresh');
    return { box, cart, id: cart.id };
  }

  test('opens at a match, and still does once its transcript is deleted', async () => {
    const { box, cart, id } = await served();
    const { matches } = await box.call('conversation.matches', { id, text: 'ledger' });
    expect(matches).toMatchObject([{ subagentId: null, position: 1 }]);
    const page = () => box.call('conversation.page', { id, start: 1, count: 1 });
    const call = { kind: 'call', text: 'Running npm run migrate:ledger', outcome: 'ok' };
    expect(await page()).toMatchObject({
      total: 3,
      problem: null,
      entries: [{ ...call, output: 'secret-output' }],
    });
    cart.remove();
    await box.call('history.refresh');
    expect(await page()).toMatchObject({
      total: 3,
      problem: expect.stringContaining('no transcript'),
      entries: [{ ...call, output: null }],
    });
    expect(await box.call('sessions.resume', { ids: [id] })).toMatchObject([
      { error: expect.stringContaining('transcript') },
    ]);
  });

  test('exports as Markdown in which a prompt and a title stay text', async () => {
    const { box, id } = await served();
    const { name, text } = await box.call('history.export', { id });
    expect(name).toBe('cart-totals.md');
    expect(text).toMatch(/^# Cart \\\*totals\\\*\n/);
    expect(text).toContain(
      '## You\n\n````text\nThe café total is wrong <b>again</b>\n```\n# not a heading\n````\n\n## Claude',
    );
    expect(text).toContain('```sh\nnpm run migrate:ledger\n```\n\nResult:\n\n```\nsecret-output\n```');
    expect(text).toContain('The **walrus** is fixed. Try C#.');
  });

  test('resumes in its folder, but not while it is running', async () => {
    const { box, cart, id } = await served();
    fs.mkdirSync(cart.cwd);
    box.write('bin/claude', `#!/bin/sh\necho "$PWD $*" > '${box.home}/resumed'\n`);
    await box.call('settings.update', { resumeIn: 'terminal', terminalCommand: ['env'] });
    await box.call('sessions.resume', { ids: [id] });
    await until(
      () => fs.readFileSync(path.join(box.home, 'resumed'), 'utf8') === `${cart.cwd} --resume ${id}\n`,
    );
    await cart.start();
    expect(await box.call('sessions.resume', { ids: [id] })).toMatchObject([
      { error: expect.stringContaining('already running') },
    ]);
  });

  test('is erased once it is older than historyDays, and by default never', async () => {
    const { box, cart, id } = await served();
    const listed = async () => {
      await box.call('history.refresh');
      return (await box.call('history.search', { text: 'walrus', limit: 5 })).sessions.map((each) => each.id);
    };
    expect(await listed()).toEqual(['docs-session', id]);
    await box.call('settings.update', { historyDays: 2 });
    expect(await listed()).toEqual(['docs-session']);
    expect((await usageOf(box)).totals.totalCost).toBe(6);
    expect(fs.readFileSync(path.join(box.perchHome, 'usage.db'), 'latin1')).not.toMatch(/ledger|penguin/);

    cart.append(prompt('The walrus is back'));
    expect(await listed()).toEqual([id, 'docs-session']);
    expect(await searchFor(box, 'cafe')).toEqual([]);
  });

  test('once deleted is gone from the files, and returns only with what it does later', async () => {
    const { box, cart, id } = await served();
    await box.call('history.delete', { id });
    const stored = fs.readdirSync(box.perchHome).filter((name) => name.startsWith('usage.db'));
    const bytes = stored.map((name) => fs.readFileSync(path.join(box.perchHome, name), 'latin1')).join();
    expect(bytes).toContain('Is the walrus wrong?');
    expect(bytes).not.toMatch(/ledger|penguin|totals/);

    fs.renameSync(box.write('copy', fs.readFileSync(cart.file)), cart.file);
    expect(await searchFor(box, 'cafe')).toEqual([]);
    expect((await usageOf(box)).totals.totalCost).toBe(6);
    cart.append(prompt('Back with an otter'));
    expect(await searchFor(box, 'otter')).toMatchObject([{ id }]);
    expect(await searchFor(box, 'cafe')).toEqual([]);
  });
});
