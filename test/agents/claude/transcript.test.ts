import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SessionSummary } from '../../../common/summary.ts';
import { decodeLine, startDecoding } from '../../../main/agents/claude/transcript/read.ts';
import { historyOf } from '../../support/history.ts';
import { sandbox } from '../../support/test-sandbox.ts';
import { prompt, reply, toolResult, toolUse } from '../../support/transcripts.ts';

function decode(...records) {
  const state = startDecoding();
  return records.flatMap((record) =>
    decodeLine(Buffer.from(JSON.stringify(record)), state, { sessionId: 's', subagentId: null }),
  );
}
const text = (words) => ({ type: 'text', text: words });
const queued = (fields) => ({ type: 'attachment', attachment: { type: 'queued_command', ...fields } });
const TEAMMATE = '<teammate-message teammate_id="tester" color="blue">\nAll green.\n</teammate-message>';

test.each([
  [prompt('Fix it', { origin: { kind: 'human' } }), ['user: Fix it']],
  [prompt('<div> is broken'), ['user: <div> is broken']],
  [prompt([text('<ide_opened_file>a.ts</ide_opened_file>'), text('Why?')]), ['user: Why?']],
  [prompt([{ type: 'image' }]), ['user: [image]']],
  [prompt([{ type: 'document' }]), ['user: [document]']],
  [
    prompt(
      '<command-message>notes</command-message>\n<command-name>/notes</command-name>\n<command-args>v2</command-args>',
    ),
    ['user: /notes v2'],
  ],
  [prompt(TEAMMATE), ['agent: All green.']],
  [prompt(`Another Claude session sent a message:\n${TEAMMATE}`), ['agent: All green.']],
  [prompt(TEAMMATE, { origin: { kind: 'human' } }), [`user: ${TEAMMATE}`]],
  [prompt('Hello', { origin: { kind: 'peer' } }), ['agent: Hello']],
  [prompt('Brief', { isSidechain: true }), ['agent: Brief']],
  [prompt('Check the deploy', { turnOrigin: 'scheduled', isMeta: true }), ['schedule: Check the deploy']],
  [prompt('Go on', { origin: { kind: 'auto-continuation' }, isMeta: true }), ['client: Go on']],
  [prompt('<task-notification><summary>Built</summary></task-notification>'), ['client: Built']],
  [queued({ prompt: [text('Wait')], commandMode: 'prompt' }), ['user: Wait']],
  [queued({ prompt: TEAMMATE }), ['agent: All green.']],
  [queued({ prompt: 'Exit 0', commandMode: 'task-notification' }), ['client: Exit 0']],
  [prompt('<command-name>/clear</command-name>'), []],
  [prompt('[Request interrupted by user]'), []],
  [prompt('Summary', { isCompactSummary: true }), []],
  [prompt('A skill’s body', { isMeta: true }), []],
  [toolResult('a'), []],
])('tells who really spoke (%#)', (record, said) => {
  expect(
    decode(record).flatMap((item) => (item.kind === 'prompt' ? `${item.from}: ${item.text}` : [])),
  ).toEqual(said);
});

test('a command run with ! has its output, and a reply that the client made up is none', () => {
  const items = decode(
    prompt('<bash-input>echo x</bash-input>'),
    prompt('<bash-stdout>x</bash-stdout><bash-stderr></bash-stderr>'),
    reply('a', {}, { model: '<synthetic>', content: 'No response requested.' }),
  ).filter(({ kind }) => kind !== 'facts');
  expect(items).toMatchObject([
    { call: { subject: 'echo x', byUser: true } },
    { callId: items[0].call.id, text: 'x' },
  ]);
});

test('HEAD is no branch', () => {
  expect(['HEAD', 'main'].map((gitBranch) => decode(prompt('Go', { gitBranch }))[0].facts.gitBranch)).toEqual(
    [undefined, 'main'],
  );
});

test('an advisor has its own model, and the context is the last iteration’s', () => {
  const iterations = [
    { type: 'message', input_tokens: 59 },
    { type: 'advisor_message', model: 'claude-opus-4-7', input_tokens: 600 },
    { type: 'message', input_tokens: 61 },
  ];
  expect(
    decode(reply('a', { input_tokens: 120, iterations })).filter(({ kind }) => kind === 'response'),
  ).toMatchObject([
    { tokens: { input: 120 }, contextTokens: 61 },
    { model: 'claude-opus-4-7', tokens: { input: 600 }, contextTokens: null },
  ]);
});

test('without request ids, a result between two lines of a response does not make it two', () => {
  const call = (id, input_tokens) => {
    const { message, ...line } = toolUse(id, 'Read', {});
    return { ...line, requestId: undefined, message: { ...message, id: 'relay', usage: { input_tokens } } };
  };
  const items = decode(
    call('a', 10),
    toolResult('a'),
    call('b', 10),
    toolResult('b'),
    call('c', 30),
    prompt('Again'),
    call('d', 30),
  );
  const requests = items.flatMap(({ request }) => request ?? []);
  expect(requests.map((request) => requests.indexOf(request))).toEqual([0, 0, 2, 3]);
});

test('a line with any value in any place still gives a well-formed summary and conversation', async () => {
  const box = sandbox();
  const history = historyOf(box);
  const records = [
    prompt('Go', { cwd: '/srv', gitBranch: 'main', parentUuid: null }),
    toolUse('a', 'TodoWrite', { todos: [{ content: 'x', status: 'pending' }] }),
    toolUse('b', 'TaskCreate', { subject: 'y' }),
    toolResult('b', [text('#1')], {
      toolUseResult: { task: { id: '1' }, agentId: 'a1', answers: { a: 'b' } },
    }),
    { type: 'progress', data: { message: reply('c', { output_tokens: 1 }) } },
    reply('d', {
      input_tokens: 5,
      cache_read_input_tokens: 9,
      cache_creation: { ephemeral_1h_input_tokens: 2 },
      iterations: [{ type: 'message' }],
    }),
    queued({ prompt: 'More' }),
    { type: 'system', subtype: 'turn_duration', durationMs: 5 },
  ];
  let run = 0;
  await fc.assert(
    fc.asyncProperty(fc.dictionary(fc.nat(130).map(String), fc.jsonValue({ maxDepth: 2 })), async (swaps) => {
      let place = 0;
      const lines = records.map((record) =>
        JSON.stringify(record, (_, value) => (++place in swaps ? swaps[place] : value)),
      );
      const id = `s${++run}`;
      const file = box.write(`.claude/projects/p/${id}.jsonl`, lines.join('\n'));
      const session = { id, agent: 'claude', home: box.claudeDir, cwd: null, file, lostMs: -1 };
      const [{ summary }] = (await history.summarise([{ session, changed: null }])).sessions;
      expect(SessionSummary.parse(summary)).toEqual(summary);
      expect(Number.isSafeInteger(summary.tokens?.totalTokens ?? 0)).toBe(true);
      for (const entry of await history.entries(id)) expect(entry.text).toBeTypeOf('string');
    }),
    { seed: 4, numRuns: 200 },
  );
});
