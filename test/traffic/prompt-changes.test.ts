import { expect, test } from 'vitest';
import { buildDetail } from '../../main/traffic/views/detail.ts';
import { reportText } from '../../main/traffic/views/report-text.ts';
import { buildReport } from '../../main/traffic/views/report.ts';
import { compacted, memory, report, sent, words } from '../support/billed-session.ts';
import { analyseEntries } from '../support/billed.ts';
import { assistant, conversation, user } from '../support/hars.ts';

const changes = ({ prompts }) =>
  prompts.flatMap(({ name, diff }) => (diff ? [[name, ...diff.match(/^[-+].*/gm)]] : []));

test('an edit of CLAUDE.md is that line, after a compaction and in a new session', async () => {
  const cleared = (second, session, reminder) => sent(second, [user(reminder, 'Anew')], 'Done.', { session });
  const { requests } = await report([
    ...compacted({ rule: 'Use dollars.' }),
    cleared(5, 'session-2', memory('Use yen.')),
    cleared(6, 'session-3', memory('Use yen.').replace('Instructions follow', 'Read again')),
    cleared(7, 'session-4', memory('Use tabs.', '/other/CLAUDE.md')),
  ]);
  expect(requests.slice(3).map(changes)).toEqual([
    [['CLAUDE.md', '-Use euros.', '+Use dollars.']],
    [['CLAUDE.md', '-Use dollars.', '+Use yen.']],
    [],
    [],
  ]);
  expect(requests.map(({ hasPromptChange }) => Number(hasPromptChange)).join('')).toBe('0001100');
});

test('a change of effort is on the row, in the text and on the message that makes it', async () => {
  const raised = { role: 'system', content: [], output_config: { effort: 'high' } };
  const analysis = await analyseEntries([
    sent(0, [user('One')], 'Done.', { output_config: { effort: 'medium' } }),
    sent(1, [user('One'), assistant('Done.'), user('Two'), raised], 'Done.', {
      output_config: { effort: 'high' },
    }),
  ]);
  const { row, added } = buildDetail(analysis.turns[1], analysis);
  expect(row.settingChanges).toEqual([{ name: 'effort', from: 'medium', to: 'high' }]);
  expect(added[1].blocks).toMatchObject([{ title: 'Sets effort to high' }]);
  expect(reportText(buildReport(analysis))).toContain('effort: medium to high');
});

test('a diff marks the words that differ in a long paragraph', async () => {
  const paragraph = (word) => `${words('before', 40)}${word} ${words('after', 40)}`;
  const analysis = await analyseEntries(
    conversation(['terse', 'very brief'].map((word) => ({ say: word, system: paragraph(word) }))),
  );
  const { diff } = buildDetail(analysis.turns[1], analysis).prompts[0];
  expect(diff.map(({ text: line, marks }) => marks.map((mark) => line.slice(...mark).trim()))).toEqual([
    ['terse'],
    ['very brief'],
  ]);
  expect(reportText(buildReport(analysis))).toMatch(/\+….{30,50} very brief .{30,50}…\n +\^{10,11}\n/);
});
