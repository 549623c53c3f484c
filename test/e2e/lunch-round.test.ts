// @module-tag release
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { run } from '../agents/codex/mock-api.ts';
import { setUpCodex } from '../agents/codex/real-client.ts';
import { installGemini } from '../agents/gemini/real-client.ts';
import { RealOpenCode } from '../agents/opencode/client.ts';
import { hasDesktop, startDesktop } from '../support/desktop.ts';
import { toolCall } from '../support/mock-api.ts';
import { RealClient } from '../support/real-client.ts';
import { repositoryIn } from '../support/repositories.ts';
import { until } from '../support/sandbox.ts';
import { hasPackages } from '../support/system-packages.ts';
import { sandbox } from '../support/test-sandbox.ts';
import { expectPage, openWindow, photograph, seriousViolations } from '../support/window.ts';

const SLOW = { timeout: 120_000 };

/** Sets the real clients to work, one after another, and leaves each waiting for the user. */
async function workThroughLunch(box) {
  const desktop = await startDesktop(box);
  const opencode = await RealOpenCode.install(box);
  const claude = await RealClient.install(box);
  const gemini = await installGemini(box);
  const window = await openWindow(box, { desktop });
  await box.call('settings.update', { answerFromPerch: true });
  for (const agent of ['claude', 'opencode', 'gemini'])
    expect((await box.perch('hooks', 'install', '--agent', agent)).code).toBe(0);
  const waiting = (count) =>
    until(async () => {
      const { blocked, unread } = (await box.call('sessions.list')).counts;
      return blocked + unread === count || sleep(200);
    }, SLOW.timeout);

  opencode.project = repositoryIn(box, 'blog', { 'post.md': 'Hello\n' }).tree;
  opencode.on('Read the post', { text: 'The post has no title. Shall I add one?' });
  opencode.on('Call it Spring', { text: 'It is called Spring now.' });
  await opencode.start();
  await opencode.say('Read the post');
  await waiting(1);

  const api = repositoryIn(box, 'api', { 'tax.js': 'export const RATE = 0.19;\n' });
  // The client's trust in a folder stops at the top of a repository.
  const stateFile = path.join(box.claudeDir, '.claude.json');
  const state = box.readJson(stateFile);
  box.write(stateFile, {
    ...state,
    projects: { ...state.projects, [api.tree]: { hasTrustDialogAccepted: true } },
  });
  const file_path = path.join(api.tree, 'tax.js');
  claude.api
    .on(
      'Raise the tax',
      toolCall('Read', { file_path }),
      toolCall('Edit', { file_path, old_string: '0.19', new_string: '0.2' }),
      {
        text: 'I raised `RATE` in **tax.js**, and nothing else depends on the old value.\n\nDo you want me to commit?',
      },
    )
    .on('Make it 0.21', { text: 'Changed and committed.' })
    .on('Deploy it', toolCall('Bash', { command: 'touch deployed' }), { text: 'It is deployed.' });
  await (
    await claude.start({ project: 'api', args: ['--permission-mode', 'acceptEdits'] })
  ).say('Raise the tax');
  await waiting(2);

  const codex = await setUpCodex(box, {
    'Write the notes': [
      run('echo Faster carts > NOTES.md'),
      { text: 'The notes are written. Anything else?' },
    ],
    'Add the date': [{ text: 'The date is in.' }],
  });
  repositoryIn(box, 'shop', { 'cart.js': 'one\n' });
  await codex.open('--dangerously-bypass-approvals-and-sandbox', 'Write the notes');
  await waiting(3);

  gemini.api.replies.push(
    [{ text: 'Two pages are out of date. Which first?' }],
    [{ text: 'The index is current.' }],
  );
  await (await gemini.start({ project: 'wiki' })).say('Check the pages');
  await waiting(4);

  await (await claude.start({ project: 'infra' })).say('Deploy it');
  await waiting(5);
  return { ...window, claude };
}

test.skipIf(!hasDesktop || !hasPackages('tmux'))(
  'a user back from lunch reads, reviews and answers every agent by keyboard alone',
  { timeout: 540_000 },
  async () => {
    const box = sandbox();
    const { page, desktop, claude, outline, selected, row, detail, list, button } =
      await workThroughLunch(box);
    const { keyboard } = page;
    async function look(name) {
      await photograph(page, `lunch-${name}`);
      expect(await seriousViolations(page), name).toEqual([]);
    }
    async function reply(text, answer) {
      await keyboard.press('r');
      await keyboard.type(text);
      await keyboard.press('Enter');
      const refusal = detail.getByRole('alert');
      await expectPage(list.and(page.locator(':focus')).or(refusal)).toBeVisible(SLOW);
      expect(await refusal.allTextContents()).toEqual([]);
      await expectPage(list.getByRole('row', { selected: true })).toContainText(answer, SLOW);
    }
    async function next(name, words) {
      await keyboard.press('n');
      await expectPage(selected).toHaveText(name);
      await expectPage(detail.getByRole('region', { name: 'Last reply' })).toContainText(words);
    }

    await expectPage(outline.filter({ hasNotText: 'Unread' })).toHaveText([
      'Needs you',
      'infra',
      'blog',
      'api',
      'shop',
      'wiki',
    ]);
    await keyboard.press('Home');
    await expectPage(selected).toHaveText('infra');
    await expectPage(row('api')).toContainText(/Claude Code.*1 file.*Do you want me to commit\?/);
    await expectPage(row('shop')).toContainText(/Codex.*Bypass/);
    await expectPage(button('Allow')).toBeEnabled();
    await look('1-back');
    await keyboard.press('ArrowRight');
    while (!(await button('Allow').evaluate((element) => element === document.activeElement)))
      await keyboard.press('Tab');
    await keyboard.press('Enter');
    await expectPage(row('infra')).toContainText('It is deployed.', SLOW);
    expect(fs.existsSync(path.join(box.home, 'infra/deployed'))).toBe(true);

    await next('blog', 'Shall I add one?');
    await reply('Call it Spring', 'It is called Spring now.');

    await next('api', 'nothing else depends');
    await look('2-read');
    await keyboard.press('d');
    await expectPage(detail).toContainText('RATE = 0.2;');
    for (const key of ['j', 'j', 'i']) await keyboard.press(key);
    await keyboard.type('Make it 0.21');
    await keyboard.press('Enter');
    await look('3-review');
    await reply('Then commit.', 'Changed and committed.');
    expect(JSON.stringify(claude.api.requests.at(-1).body.messages)).toMatch(/tax\.js.*Make it 0\.21/);

    await next('shop', 'Anything else?');
    await keyboard.press('d');
    await expectPage(detail).toContainText('Faster carts');
    await reply('Add the date', 'The date is in.');
    await look('4-replied');

    await next('wiki', 'Which first?');
    await reply('The index', 'The index is current.');

    await keyboard.press('n');
    await expectPage(detail).toContainText('Nothing waits for you');
    await expect.poll(desktop.tray.tooltip).toBe('Perch: 5 idle');
    await look('5-done');
  },
);
