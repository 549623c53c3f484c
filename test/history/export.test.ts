import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { quoted } from '../../main/history/markdown.ts';
import { historyOf } from '../support/history.ts';
import { sandbox } from '../support/test-sandbox.ts';
import { prompt, reply, toolUse, transcriptOf } from '../support/transcripts.ts';

const nodesIn = (node) => [node, ...(node.children ?? []).flatMap(nodesIn)];

test('no reply becomes HTML, an image or a terminal’s command, or swallows what follows', () => {
  const markup = ['<!-- a', '<img src=x>', '<div>', '![a](http://b/c)', '![a]', '[a]: http://b', '\x1b[2J'];
  const marks = ['`', '``', '```', '~~~', '\\', '- ', '> ', '|', 'a', '!', '[', '\x9b'];
  const piece = fc.constantFrom(...markup, ...marks, '\n', '\n\n', '\r', '    ', '\t');
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 14 }), (pieces) => {
      const markdown = `${quoted(pieces.join(''))}\n\n## After\n\n[a]: http://b`;
      const tree = fromMarkdown(markdown);
      expect(nodesIn(tree).filter(({ type }) => /html|image/.test(type))).toEqual([]);
      expect(tree.children.at(-2).type).toBe('heading');
      expect(markdown).not.toMatch(/[^\P{Cc}\n\t]/u);
    }),
    { seed: 5, numRuns: 1500 },
  );
});

test('code stays as it was written, and so do the words around it', () => {
  const values = nodesIn(
    fromMarkdown(quoted('A Promise<Order> or `List<T>`\n\n```\n<b> ![x](y)\n```')),
  ).flatMap(({ value }) => value ?? []);
  expect(values).toEqual(['A Promise<Order> or ', 'List<T>', '<b> ![x](y)']);
});

test('pieces add up to the whole, which cuts nothing and names who spoke', async () => {
  const box = sandbox();
  const session = transcriptOf(box, 's');
  const long = (end) => `${'many words '.repeat(40_000)}${end}`;
  session.append(
    prompt(long('asked')),
    toolUse('w', 'Write', { file_path: '/srv/a.txt', content: long('written') }),
    ...[1, 2, 3, 4].map((index) => reply(index, {}, { content: long(`said${index}`) })),
    prompt('<teammate-message teammate_id="tester">All green</teammate-message>'),
  );
  box.write(session.agentFile('a1', 'meta.json'), { description: 'Review it' });
  session.appendToAgent('a1', prompt('Look'), reply('x', {}, { content: 'Looked' }));
  const history = historyOf(box);
  await history.refresh();

  const pieces = [];
  for (let from = 0; from !== null; from = pieces.at(-1).next)
    pieces.push(await history.export({ id: 's', from }));
  const { text } = await history.export({ id: 's' });
  expect([pieces.length, pieces.map((piece) => piece.text).join('') === text]).toEqual([3, true]);
  expect(text.match(/asked|written|said\d|^#+ .{1,20}$/gm)).toEqual([
    '## You',
    'asked',
    '## Claude Code',
    'written',
    'said1',
    'said2',
    'said3',
    'said4',
    '## tester',
    '# Subagent: Review it',
    '## Another agent',
    '## Claude Code',
  ]);
  expect(await history.export({ id: 's', subagentId: 'a1' })).toMatchObject({
    name: 'review-it.md',
    text: expect.not.stringContaining('green'),
  });
});

test('has every part of a call’s input that search finds', async () => {
  const box = sandbox();
  transcriptOf(box, 's').append(
    toolUse('a', 'Bash', { command: 'ls', description: 'List <b>walrus</b>' }),
    toolUse('b', 'WebFetch', { url: 'https://example.com', prompt: 'Find penguin' }),
  );
  const history = historyOf(box);
  await history.refresh();
  const { text } = await history.export({ id: 's' });
  for (const word of ['walrus', 'penguin'])
    expect([await history.found(word), text]).toEqual([['s'], expect.stringContaining(word)]);
  expect(nodesIn(fromMarkdown(text)).filter(({ type }) => type === 'html')).toEqual([]);
});
