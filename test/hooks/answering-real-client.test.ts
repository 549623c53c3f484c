import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { offered, startAnswering } from '../support/installed-hooks.ts';
import { toolCall } from '../support/mock-api.ts';
import { RealClient } from '../support/real-client.ts';
import { hasPackages } from '../support/system-packages.ts';
import { sandbox } from '../support/test-sandbox.ts';

const touch = (name) => toolCall('Bash', { command: `touch ${name}` });

async function setUp(args = []) {
  const box = sandbox();
  const client = await RealClient.install(box);
  await startAnswering(box);
  const pane = await client.start({ args });
  return {
    box,
    client,
    pane,
    made: (name) => fs.existsSync(path.join(client.project(), name)),
    decide: (id, decision) => box.call('answers.decide', { id, decision }),
    async prompt(words, ...replies) {
      client.api.on(words, ...replies, { text: `Finished ${words}.` });
      await pane.say(words);
    },
    async decisions() {
      const timeline = await box.call('sessions.timeline', { id: pane.sessionId });
      return timeline.filter(({ kind }) => kind === 'decision').map(({ text }) => text);
    },
  };
}

describe.skipIf(!hasPackages('tmux'))('with the real client', () => {
  test('allows, denies with a reason, and denies outright', async () => {
    const { box, client, pane, made, decide, prompt, decisions } = await setUp();
    await prompt('three files', touch('a'), touch('b'), touch('c'));
    const decisionsToMake = {
      a: { kind: 'allow' },
      b: { kind: 'deny', message: 'Not b, please.' },
      c: { kind: 'deny' },
    };
    for (const [name, decision] of Object.entries(decisionsToMake)) {
      const { id, ask } = await offered(box);
      expect(ask).toMatchObject({ kind: 'permission', text: `touch ${name}` });
      await pane.waitFor('Do you want to proceed?');
      await decide(id, decision);
    }
    await expect.poll(async () => (await box.session(pane.sessionId)).agentState.state).toBe('interrupted');
    expect(['a', 'b', 'c'].map(made)).toEqual([true, false, false]);
    expect(JSON.stringify(client.api.toolResults()[1])).toContain('Not b, please.');
    expect(await decisions()).toEqual([
      'Allowed from Perch: Bash: touch a',
      'Denied from Perch: Bash: touch b',
      'Denied from Perch: Bash: touch c',
    ]);
  });

  test('offers two dialogs of one reply in turn', async () => {
    const { box, client, pane, decide, prompt } = await setUp();
    const files = ['a', 'b'].map((name) => box.write(`elsewhere/${name}`, `Inside ${name}`));
    await prompt('both files', { tools: files.map((file_path) => ({ name: 'Read', input: { file_path } })) });
    for (let dialog = 0; dialog < 2; dialog++) {
      const { id, ask } = await offered(box);
      await decide(id, ask.text.includes(files[0]) ? { kind: 'allow' } : { kind: 'deny', message: 'Not b.' });
    }
    await pane.waitFor('Finished both files.');
    expect(
      client.api
        .toolResults()
        .map(({ content }) => content)
        .join(),
    ).toMatch(/Inside a.*Not b|Not b.*Inside a/s);
  });

  test('takes the same command, asked again after the terminal allowed it, for a new request', async () => {
    const { box, client, pane, decide, prompt, decisions } = await setUp();
    const append = toolCall('Bash', { command: 'echo once >> log' });
    await prompt('twice over', append, append);
    const first = await offered(box);
    await pane.accept();
    await expect.poll(async () => (await offered(box)).id).not.toBe(first.id);
    await expect(decide(first.id, { kind: 'allow' })).rejects.toThrow('already been answered');
    await decide((await offered(box)).id, { kind: 'deny', message: 'Once is enough.' });
    await pane.waitFor('Finished twice over.');
    expect(fs.readFileSync(path.join(client.project(), 'log'), 'utf8')).toBe('once\n');
    expect(await decisions()).toEqual(['Denied from Perch: Bash: echo once >> log']);
  });

  test('shows the whole diff of a long file, then of an edit, and allows each', async () => {
    const { box, client, pane, decide, prompt } = await setUp();
    const file_path = path.join(client.project(), 'notes.txt');
    const filler = 'A line of text.\n'.repeat(2000);
    const write = toolCall('Write', { file_path, content: `${filler}old\n` });
    await prompt('some notes', write, toolCall('Edit', { file_path, old_string: 'old', new_string: 'new' }));
    for (const change of ['+A line of text.\n+old', '-old\n+new']) {
      const { id, ask } = await offered(box);
      expect(ask).toMatchObject({ format: 'diff', cut: false, text: expect.stringContaining(change) });
      await decide(id, { kind: 'allow' });
    }
    await pane.waitFor('Finished some notes.');
    expect(fs.readFileSync(file_path, 'utf8')).toBe(`${filler}new\n`);
  });

  test('answers a question', async () => {
    const { box, client, pane, decide, prompt } = await setUp();
    const options = ['SQLite', 'Postgres'].map((label) => ({ label, description: label }));
    const questions = [{ question: 'Which database?', header: 'Database', multiSelect: false, options }];
    await prompt('the choice', toolCall('AskUserQuestion', { questions }));
    const { id, ask } = await offered(box);
    expect(ask).toEqual({ kind: 'question', questions });
    await decide(id, { kind: 'answers', answers: { 'Which database?': 'Postgres' } });
    await pane.waitFor('Finished the choice.');
    expect(client.api.toolResults()[0].content).toContain('"Which database?"="Postgres"');
  });

  test('approves a plan, after which edits still need permission', async () => {
    const { box, client, pane, decide, prompt, decisions } = await setUp(['--permission-mode', 'plan']);
    const plan = '# Plan\n1. Add a search box.\n';
    await prompt(
      'the plan',
      (request) =>
        toolCall('Write', {
          file_path: /\/[^ ]*\/plans\/[\w-]+\.md/.exec(JSON.stringify(request))[0],
          content: plan,
        }),
      toolCall('ToolSearch', { query: 'select:ExitPlanMode' }),
      toolCall('ExitPlanMode', {}),
      toolCall('Write', { file_path: path.join(client.project(), 'search.ts'), content: 'export {};\n' }),
    );
    const { id, ask } = await offered(box);
    expect(ask).toMatchObject({ kind: 'plan', text: plan });
    await decide(id, { kind: 'allow' });
    const edit = await offered(box);
    expect(edit.ask).toMatchObject({ format: 'diff', text: expect.stringContaining('+export {};') });
    await decide(edit.id, { kind: 'allow' });
    await pane.waitFor('Finished the plan.');
    expect(JSON.stringify(client.api.toolResults()[2])).toContain('approved');
    expect((await decisions())[0]).toBe('Allowed from Perch: the plan');
  });

  test('withdraws the offer when the terminal answers first, while the command still runs', async () => {
    const { box, pane, made, decide, prompt, decisions } = await setUp();
    await prompt('the build', toolCall('Bash', { command: 'touch started; sleep 100' }));
    const { id } = await offered(box);
    await pane.accept();
    await expect.poll(() => box.call('answers.list')).toEqual([]);
    await expect(decide(id, { kind: 'deny' })).rejects.toThrow('already been answered');
    await expect.poll(() => made('started')).toBe(true);
    await pane.pressUntil('Escape', () => pane.registry().status === 'idle');

    await prompt('another', touch('b'));
    await offered(box);
    await pane.pressUntil('Escape', () => pane.registry().status === 'idle');
    await expect.poll(() => box.call('answers.list')).toEqual([]);
    expect([made('b'), await decisions()]).toEqual([false, []]);
  });

  test('with Perch frozen, the terminal decides, and a subagent and a script are not held up', async () => {
    const { box, client, pane, made, prompt } = await setUp();
    box.server.kill('SIGSTOP');
    await prompt('one file', touch('a'));
    await pane.accept();
    await pane.waitFor('Finished one file.');

    client.api.on('a chore', touch('b'));
    await prompt(
      'delegating',
      toolCall('Agent', { description: 'Chore', prompt: 'a chore', subagent_type: 'general-purpose' }),
    );
    await pane.accept();
    await expect.poll(() => [made('a'), made('b')]).toEqual([true, true]);

    expect(await client.print('one file')).toMatchObject({ code: 0, stdout: 'Finished one file.\n' });
  });
});
