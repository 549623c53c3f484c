import { expect, test } from 'vitest';
import { toolCall as claudeCall } from '../../main/agents/claude/transcript/calls.ts';
import { toolCall as codexCall, scriptCall } from '../../main/agents/codex/tool-calls.ts';
import { toolCall as geminiCall } from '../../main/agents/gemini/tool-calls.ts';
import { decodeCall } from '../../main/agents/opencode/calls.ts';

const TOOL = 'mcp__notes__save';
const INPUT = { title: 'first\nwalrus', issue: 4821, pages: [{ body: 'second\tpenguin' }] };
const ALONE = { byUser: false, abandoned: false };

test.each([
  ['Claude Code', claudeCall('c', TOOL, INPUT)],
  ['Codex', codexCall('c', TOOL, INPUT, null)],
  ['a script of Codex', scriptCall('c', `await tools.${TOOL}(${JSON.stringify(INPUT)});`, null)],
  ['Gemini CLI', geminiCall('c', TOOL, INPUT)],
  ['OpenCode', decodeCall({ tool: TOOL, state: { status: 'running', input: INPUT } }, ALONE).began[0].call],
])(
  '%s gives search the tool’s name and each word and number of its input, nested ones too',
  (_, { input }) => {
    expect(input.match(/[a-z]+/g)).toEqual(expect.arrayContaining(['notes', 'walrus', 'penguin']));
    expect(input).toContain('4821');
  },
);

test('Codex’s reason for a command can be found', () => {
  const call = codexCall('c', 'exec_command', { cmd: 'npm ci', justification: 'Fetch walrus' }, null);
  expect(call.input).toBe('npm ci\nFetch walrus');
});
