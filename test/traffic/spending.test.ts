import { sumBy } from 'es-toolkit';
import { describe, expect, test } from 'vitest';
import { branchCosts, buildBranches } from '../../main/traffic/views/branches.ts';
import { reportText } from '../../main/traffic/views/report-text.ts';
import { buildReport } from '../../main/traffic/views/report.ts';
import { analyseEntries, billed, countTokens, DOCUMENT_TOKENS } from '../support/billed.ts';
import { assistant, call, conversation, message, result, text, tool, user } from '../support/hars.ts';
import {
  compacted,
  FRONT,
  HISTORY,
  memory,
  READ,
  report,
  sent,
  SYSTEM,
  TOOLS,
  words,
} from '../support/billed-session.ts';

const outline = ({ conversations }) =>
  conversations.map(({ kind, parentId, title }) => [kind, parentId, title]);
const misses = ({ requests }) => requests.map(({ cacheBreak }) => cacheBreak?.cause ?? cacheBreak);
const near = (value, share = 0.03) => ({
  asymmetricMatch: (seen) => Math.abs(seen - value) <= value * share,
});

describe('the cache', () => {
  test('a compaction is an event of its own, and no miss', async () => {
    const found = await report(compacted());
    const [, before, , after] = found.requests;
    expect(misses(found)).toEqual([null, null, null, null]);
    expect(after.compaction).toEqual({
      fromTokens: before.tokens.cacheRead + before.tokens.cacheWrite + 3,
      toTokens: after.tokens.cacheRead + after.tokens.cacheWrite + 3,
      writtenTokens: after.tokens.cacheWrite,
    });
    expect(reportText(found)).toMatch(/Compacted from 50\.\dK to 8\.\d+K tokens, \d+ written/);
  });

  test('a system prompt that changes with a compaction is blamed for its own size alone', async () => {
    const { requests } = await report(compacted({ system: [text(`New. ${SYSTEM[0].text}`)] }));
    expect(requests[3]).toMatchObject({
      compaction: { fromTokens: expect.any(Number) },
      cacheBreak: { cause: 'the system prompt changed', missedTokens: near(countTokens(SYSTEM[0])) },
    });
  });

  test('expiry is named after a compaction, and after a deferred tool was loaded', async () => {
    expect(misses(await report(compacted({ at: 2402 }))).at(-1)).toBe('it had expired after 40 idle minutes');
    const loaded = (at) =>
      conversation(
        [
          { say: 'Find one', reply: [call('s', 'ToolSearch')] },
          {
            say: [result('s', [{ type: 'tool_reference', tool_name: 'mcp__big__t1' }]), 'Tool loaded.'],
            tools: [{ ...tool('mcp__big__t1'), defer_loading: true }, ...TOOLS],
            at,
          },
        ],
        FRONT,
      );
    expect(misses(await report(loaded(1200)))).toEqual([null, 'it had expired after 20 idle minutes']);
    const soon = await report(loaded(5));
    expect([misses(soon), soon.requests[1].asked]).toEqual([[null, null], 'Result of ToolSearch']);
  });

  test('a side request keeps the cache alive, and going back in the history misses nothing', async () => {
    const found = await report([
      sent(0, HISTORY.slice(0, 3)),
      sent(200, [...HISTORY, user('[SUGGESTION MODE: Suggest]')]),
      sent(400, [...HISTORY, user('More')], 'Done.', { system: 'Changed.' }),
      sent(401, [...HISTORY.slice(0, 2), user(result('r1', 'Denied'))], 'Done.', { system: 'Changed.' }),
    ]);
    expect(misses(found)).toEqual([null, null, 'the system prompt changed', null]);
  });

  const written = { cache_creation_input_tokens: 5000 };
  const forAnHour = { ...written, cache_creation: { ephemeral_1h_input_tokens: 5000 } };
  test.each([
    [{ model: 'claude-opus-4-6' }, written, 'the model changed to Opus 4.6'],
    [{ tools: [tool('Bash')], system: 'Also changed.' }, written, 'the tools changed (Read)'],
    [{ system: 'Changed.' }, written, 'the system prompt changed'],
    [{ thinking: { type: 'enabled' } }, written, 'the setting “thinking” changed'],
    [{ output_config: { effort: 'low' } }, written, 'the setting “effort” changed'],
    [
      { messages: [user('<system-reminder>New', 'One'), assistant('Done.'), user('Two')] },
      written,
      'the history changed at message 1',
    ],
    [{ at: 600 }, written, 'it had expired after 10 idle minutes'],
    [{ at: 600 }, forAnHour, null],
  ])('names what broke it: %#', async (change, usage, cause) => {
    const turns = conversation([
      { say: 'One', usage },
      { say: 'Two', usage, ...change },
    ]);
    const { requests } = buildReport(await analyseEntries(turns));
    expect(requests.map(({ cacheBreak }) => cacheBreak)).toEqual([
      null,
      { missedTokens: expect.any(Number), cause },
    ]);
  });
});

describe('sizes and prices', () => {
  const pdf = {
    type: 'document',
    source: { type: 'base64', media_type: 'application/pdf', data: 'QUJD'.repeat(100_000) },
  };
  test.each([
    ['in', [result('r1', [pdf])]],
    ['beside', [result('r1', 'PDF file read'), pdf]],
  ])('a PDF %s a result is as large as the count grew, and leaves the rest alone', async (_, say) => {
    const { requests, costs } = await report(
      conversation([{ say: 'Read it', reply: [READ] }, { say }, { say: 'More' }], FRONT),
    );
    for (const { budget } of requests.slice(1))
      expect(budget).toMatchObject({
        tools: requests[0].budget.tools,
        system: requests[0].budget.system,
        results: near(DOCUMENT_TOKENS),
      });
    expect(costs.byTool[0]).toMatchObject({ tool: 'Read', resultTokens: near(DOCUMENT_TOKENS) });
  });

  test('a definition is written once and then read, whatever is written behind it', async () => {
    const turns = ['a', 'b', 'c', 'd'].map((word) => ({ say: words(word, 20_000) }));
    const { requests, costs } = await report(conversation(turns, FRONT));
    const dollars = (requests[0].budget.tools * (3.75 + 3 * 0.3)) / 1e6;
    expect(sumBy(costs.byTool, ({ costUsd }) => costUsd)).toBeCloseTo(dollars, 8);
    expect(requests[3].largestParts.find(({ name }) => name === 'Built-in tools')).toMatchObject({
      costUsd: expect.closeTo((requests[0].budget.tools * 0.3) / 1e6, 8),
      runCostUsd: expect.closeTo(dollars, 8),
      runRequests: 4,
    });
  });

  test('the text names an MCP server’s tools, the uncalled ones, and each file', async () => {
    const many = Array.from({ length: 60 }, (_, at) => tool(`mcp__big__t${at}`, words('does', 700)));
    const turns = [
      { say: [memory(words('tidy', 300)), 'hello'], reply: [READ] },
      { say: result('r1', words('code', 900)) },
    ];
    const printed = reportText(await report(conversation(turns, { ...FRONT, tools: [...TOOLS, ...many] })));
    expect(printed).toMatch(
      /By part of the prompt\n +Tools of the MCP server big +59\.\dK tokens +in 2 requests +\$0\.24/,
    );
    expect(printed).toMatch(/62 tools never called +\$0\.26/);
    expect(printed).toMatch(/\/shop\/big.js +1\.\d+K tokens[^]*\/shop\/CLAUDE.md +4\d\d tokens/);
  });

  test('thinking has a share of its own, as output and in the prompts after it', async () => {
    const thought = { type: 'thinking', thinking: '', signature: '20000 a' };
    const turns = conversation([{ say: 'Think', reply: [thought, 'So.'] }, { say: 'Go on' }], FRONT);
    const { requests, costs } = await report(turns);
    expect(costs.byCause.find(({ cause }) => cause === 'thinking')).toMatchObject({
      tokens: near(20_000),
      costUsd: near(0.3),
    });
    expect(requests[1].budget).toMatchObject({ thinking: near(20_000), tools: requests[0].budget.tools });
  });

  test('thinking is as the API counts it, and takes no room once the API has dropped it', async () => {
    const thought = { type: 'thinking', thinking: 'Hm.', signature: 'a' };
    const { requests, costs } = buildReport(
      await analyseEntries(
        conversation([
          {
            say: 'Think',
            reply: [thought, READ],
            usage: {
              input_tokens: 1000,
              output_tokens: 900,
              output_tokens_details: { thinking_tokens: 700 },
            },
          },
          { say: result('r1', 'ok'), usage: { input_tokens: 1720 } },
          { say: 'Go on', usage: { input_tokens: 1025 } },
        ]),
      ),
    );
    expect(costs.byCause.find(({ cause }) => cause === 'thinking').tokens).toBe(700);
    expect(requests.map(({ budget }) => budget.thinking)).toEqual([
      0,
      700,
      expect.toSatisfy((tokens) => tokens < 5),
    ]);
    expect(new Set(requests.map(({ budget }) => budget.tools)).size).toBe(1);
  });

  test('a model without a price is never free, and makes a total a lower bound', async () => {
    const unpriced = conversation([{ say: 'Hi', model: 'house-model' }], { session: 'other', ...FRONT });
    expect((await report(unpriced)).costs).toMatchObject({
      totalUsd: null,
      byModel: [{ model: 'house-model', costUsd: null }],
    });
    expect(reportText(await report([...unpriced, ...conversation([{ say: 'Hi' }], FRONT)]))).toMatch(
      /^2 requests .* \$0\.03\+$/m,
    );
  });

  test('“in” is the whole prompt, and one token is no tokens', async () => {
    const turns = conversation([
      { say: 'Go', reply: [call('b', 'Bash')], usage: { cache_creation_input_tokens: 13_100 } },
      {
        say: result('b', 'okay'),
        usage: { cache_read_input_tokens: 13_100, cache_creation_input_tokens: 2 },
      },
    ]);
    const printed = reportText(buildReport(await analyseEntries(turns)));
    expect(printed).toContain('#1 Sonnet 4.6 · 13.1K in (cache 0 read, 13.1K written), 5 out');
    expect(printed).toMatch(/Bash +1 call +1 token of results/);
  });

  test('an advisor is billed under its own model, and further passes do not enlarge the prompt', async () => {
    const pass = (read, written, output_tokens) => ({
      input_tokens: 0,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: written,
      output_tokens,
    });
    const iterations = [
      { type: 'message', ...pass(0, 120_000, 100) },
      { type: 'advisor_message', model: 'claude-opus-4-7', input_tokens: 60_000, output_tokens: 2000 },
      { type: 'message', ...pass(120_000, 1000, 300) },
    ];
    const { summary, costs, requests } = buildReport(
      await analyseEntries(
        conversation([
          { say: 'Plan', model: 'claude-sonnet-4-5', usage: { ...pass(120_000, 121_000, 400), iterations } },
          { say: 'Go on', model: 'claude-sonnet-4-5', usage: pass(121_000, 40_000, 0) },
        ]),
      ),
    );
    expect(summary.usage).toEqual({ input: 60_000, output: 2400, cacheRead: 241_000, cacheWrite: 161_000 });
    // No pass is long enough for the long-context rate, though the two together are.
    expect(costs.byModel.map(({ model, costUsd }) => [model, costUsd])).toEqual([
      ['claude-sonnet-4-5', expect.closeTo(0.68205, 9)],
      ['claude-opus-4-7', expect.closeTo(0.35, 9)],
    ]);
    expect(sumBy(costs.byCause, ({ costUsd }) => costUsd)).toBeCloseTo(1.03205, 9);
    expect(requests[0].costUsd).toBeCloseTo(0.84575, 9);
    expect(sumBy(Object.values(requests[0].budget), Number)).toBe(120_000);
    expect(requests[1].budget.tools).toBe(requests[0].budget.tools);
    expect(requests[1].cacheBreak).toBeNull();
    expect(costs.byPart.find(({ name }) => name === 'Further passes and advisors')).toMatchObject({
      tokens: 181_000,
      costUsd: expect.closeTo(0.33975, 9),
    });
  });
});

describe('who spent it', () => {
  const delegate = (id, description) => call(id, 'Agent', { prompt: 'Look', description });
  const calls = [delegate('a', 'First look'), delegate('b', 'Second look')];
  const helper = (agent, second, size) =>
    conversation(
      [
        { say: 'Look', reply: [call(`r${second}`, 'Read')] },
        { say: result(`r${second}`, words('code', size)), at: second + 2 },
      ],
      { ...FRONT, agent, second },
    );

  test('subagents with one prompt keep their own names and costs, in their turn and their tool', async () => {
    const main = [
      { say: 'Review', reply: calls },
      { say: [result('a', 'agentId: a1'), result('b', 'agentId: b2')], at: 9 },
      { say: 'Thanks', at: 10 },
    ];
    const analysis = await analyseEntries(
      billed([...conversation(main, FRONT), ...helper('b2', 1, 30_000), ...helper('a1', 2, 10_000)]),
    );
    const { conversations, costs, requests } = buildReport(analysis);
    const spent = (...numbers) =>
      expect.closeTo(
        sumBy(numbers, (number) => requests[number - 1].costUsd),
        8,
      );
    expect(conversations).toMatchObject([
      { title: 'Review', costUsd: spent(1, 6, 7) },
      { title: 'Second look', parentId: 1, costUsd: spent(2, 4) },
      { title: 'First look', parentId: 1, costUsd: spent(3, 5) },
    ]);
    expect(costs.byKind[0]).toMatchObject({ kind: 'subagent', costUsd: spent(2, 3, 4, 5) });
    expect(costs.byTool.find((row) => row.tool === 'Agent').startedUsd).toEqual(spent(2, 3, 4, 5));
    expect(costs.byTurn).toMatchObject([
      { number: 1, title: 'Review', costUsd: spent(1, 2, 3, 4, 5, 6) },
      { number: 7, title: 'Thanks' },
    ]);
    expect(costs.dearestRequests.slice(0, 2).map(({ number }) => number)).toEqual([4, 5]);
    const { key } = buildBranches(analysis).find(({ title }) => title === 'First look');
    expect(branchCosts(analysis, key).totalUsd).toEqual(spent(3, 5));
  });

  test('an older client’s subagents with one prompt are told apart without their ids', async () => {
    const main = conversation([{ say: 'Review', reply: calls }], FRONT);
    const { conversations } = await report([...main, ...helper('', 1, 10), ...helper('', 2, 20)]);
    expect(conversations.map(({ title, requests }) => [title, requests])).toEqual([
      ['Review', 1],
      ['First look', 2],
      ['Second look', 2],
    ]);
  });

  test('the client’s own requests are side requests with plain titles, and no turn is compared with them', async () => {
    const search = call('w', 'WebSearch', { query: 'VAT' });
    const history = [user('Look it up'), assistant(search), user(result('w', 'Found')), assistant('Done.')];
    const alone = (second, prompt) =>
      sent(second, [user(prompt)], 'Done.', { tools: [], system: 'Another prompt.' });
    const entries = billed([
      alone(
        0,
        '<tools-used-before-summary>Read</tools-used-before-summary>\n<session>\nLook it up\n</session>',
      ),
      sent(1, history.slice(0, 1), [search]),
      alone(2, 'Perform a web search for the query: VAT'),
      sent(3, history.slice(0, 3)),
      sent(4, [...history, user('[SUGGESTION MODE: Suggest what comes next.]')]),
      sent(5, [
        ...history,
        user('<system-reminder>This is a side question from the user.</system-reminder>', 'Why?'),
      ]),
      sent(6, [...history, user('[SUGGESTION MODE: Suggest what comes next.]')]),
      alone(7, '<tools-used-before-summary>Read</tools-used-before-summary>\n<other>Something new</other>'),
    ]);
    const cold = sent(8, [...history, user('What does “[SUGGESTION MODE” mean?')]);
    cold.response.content.text = JSON.stringify(
      message('Done.', { usage: { cache_creation_input_tokens: 9000 } }),
    );
    const found = buildReport(await analyseEntries([...entries, cold]));
    expect(outline(found)).toEqual([
      ['side', null, 'Session title'],
      ['main', null, 'Look it up'],
      ['side', 2, 'Web search'],
      ['side', 2, 'Prompt suggestion'],
      ['side', 2, 'Side question'],
      ['side', 2, 'Prompt suggestion'],
      ['side', null, 'Something new'],
    ]);
    expect(found.costs.byConversation.find(({ title }) => title === 'Prompt suggestion').requests).toBe(2);
    expect(found.costs.byTool.find((row) => row.tool === 'WebSearch').startedUsd).toBe(
      found.requests[2].costUsd,
    );
    expect(found.requests.at(-1)).toMatchObject({ conversationId: 2, cacheBreak: { cause: null } });
  });
});
