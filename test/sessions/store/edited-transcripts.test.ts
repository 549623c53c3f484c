import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { register } from '../../support/claude-files.ts';
import { filesHolding } from '../../support/history.ts';
import { kill } from '../../support/sandbox.ts';
import { sandbox } from '../../support/test-sandbox.ts';
import { prompt, reply, searchFor, toolResult, toolUse, transcriptOf } from '../../support/transcripts.ts';

const SECRET = 'quokkapass9xyz';
const timeline = async (box, id) => (await box.call('sessions.timeline', { id })).map(({ text }) => text);

/** A finished turn that has the secret in its prompt, its call, its reply and its title. */
async function tellSecret(box, id) {
  const session = transcriptOf(box, id);
  const child = box.standIn();
  const hook = (event, fields) =>
    box.hook(id, child.pid, event, { transcript_path: session.file, ...fields });
  // The timeline's line ends in the middle of the second one.
  const asked = `Log in with ${SECRET}, ${'so '.repeat(53)}and ${SECRET} again`;
  const [input, answer] = [{ command: `login -p ${SECRET}` }, `The session finished with ${SECRET}.`];
  register(box, child.pid, id, { status: 'busy' });
  await hook('UserPromptSubmit', { prompt: asked });
  await hook('PreToolUse', { tool_name: 'Bash', tool_input: input, tool_use_id: `toolu_${id}` });
  await hook('PermissionRequest', { tool_name: 'Bash', tool_input: input });
  session.append(
    prompt(asked),
    { type: 'ai-title', aiTitle: `Try ${SECRET}` },
    toolUse(id, 'Bash', input),
    toolResult(id),
    reply(`end-${id}`, {}, { content: answer, stop: 'end_turn' }),
  );
  await hook('Stop', { last_assistant_message: answer });
  return { ...session, child, hook };
}

async function threeSessions() {
  const box = sandbox();
  await box.serve();
  const sessions = [];
  for (const id of ['closed', 'offered', 'live']) sessions.push(await tellSecret(box, id));
  await box.call('history.refresh');
  await sessions[0].hook('SessionEnd', { reason: 'clear' });
  await kill(sessions[1].child);
  await expect.poll(async () => (await box.session('offered')).lifecycle).toBe('resumable');
  const edit = (change) => {
    for (const { file } of sessions) {
      fs.writeFileSync(`${file}.new`, change(fs.readFileSync(file, 'utf8')));
      fs.renameSync(`${file}.new`, file);
    }
  };
  return { box, edit };
}

const scrub = (text) => text.replaceAll(SECRET, 'REDACTED');

async function expectItGone(box) {
  await box.call('history.refresh');
  expect(filesHolding(box, 'quokka')).toEqual([]);
  await expect.poll(async () => JSON.stringify(await box.call('sessions.list'))).not.toContain('quokka');
  for (const id of ['closed', 'offered', 'live'])
    expect(await timeline(box, id)).toEqual(
      expect.arrayContaining([
        expect.stringMatching(/^Log in with \[masked\], (so )+and …$/),
        'Running login -p [masked]',
        'Turn finished',
      ]),
    );
  expect((await box.session('offered')).lifecycle).toBe('resumable');
}

describe('a secret that is edited out of a transcript leaves every file and every answer', () => {
  test('while Perch runs', async () => {
    const { box, edit } = await threeSessions();
    expect(await timeline(box, 'live')).toContainEqual(expect.stringMatching(/and quokkap\w*…$/));
    edit(scrub);
    await expectItGone(box);
  });

  test('though a command reads the transcript first', async () => {
    const { box, edit } = await threeSessions();
    await kill(box.server, 'SIGTERM');
    edit(scrub);
    expect(await searchFor(box, 'REDACTED')).toHaveLength(3);
    expect(filesHolding(box, SECRET)).toContain('sessions.db');
    await box.serve();
    await expectItGone(box);
  });

  test('with the whole lines that held it', async () => {
    const { box, edit } = await threeSessions();
    edit((text) => text.replaceAll(/.*quokka.*\n/g, ''));
    await box.call('history.refresh');
    expect(filesHolding(box, 'quokka')).toEqual([]);
    expect(await timeline(box, 'closed')).toContain('Turn finished');
  });
});

test('a transcript that is only copied anew costs its timeline nothing', async () => {
  const { box, edit } = await threeSessions();
  const before = await timeline(box, 'closed');
  edit((text) => text);
  await box.call('history.refresh');
  expect(await timeline(box, 'closed')).toEqual(before);
});
