import { buildReport } from '../../main/traffic/views/report.ts';
import { analyseEntries, billed } from './billed.ts';
import { assistant, call, entry, message, result, text, tool, user } from './hars.ts';

export const words = (word, count) => `${word} `.repeat(count);
export const TOOLS = ['Read', 'Bash', 'Agent'].map((name) => tool(name, words(name, 1500)));
export const SYSTEM = [text(words('rule', 1500))];
export const FRONT = { tools: TOOLS, system: SYSTEM };
const SUMMARY = 'This session is being continued from a previous conversation. Summary: read them.';
const COMPACT = 'CRITICAL: Respond with TEXT ONLY. Do NOT call any tools.';
export const memory = (rule, path = '/shop/CLAUDE.md') =>
  `<system-reminder>\nInstructions follow.\n\nContents of ${path} (project instructions):\n\n# Shop\n${rule}\n</system-reminder>`;

export const report = async (entries) => buildReport(await analyseEntries(billed(entries)));
export const sent = (second, messages, reply = 'Done.', { session = 'session-1', ...body } = {}) =>
  entry({
    second,
    headers: { 'x-claude-code-session-id': session },
    body: { ...FRONT, messages, ...body },
    reply: message(reply),
  });

export const READ = call('r1', 'Read', { file_path: '/shop/big.js' });
export const HISTORY = [
  user(memory('Use euros.'), 'Read it'),
  assistant(READ),
  user(result('r1', words('code', 30_000))),
  assistant('Done.'),
];
export const compacted = ({ at = 3, rule = 'Use euros.', ...body } = {}) => [
  sent(0, HISTORY.slice(0, 1), [READ]),
  sent(1, HISTORY.slice(0, 3)),
  sent(2, [...HISTORY, user(COMPACT)], '<summary>Read them.</summary>'),
  sent(
    at,
    [user(SUMMARY), assistant('Done.'), user('<system-reminder>A note', memory(rule), 'Next')],
    'Done.',
    body,
  ),
];
