import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { hasDesktop } from '../support/desktop.ts';
import { sandbox } from '../support/test-sandbox.ts';
import { bash, expectPage, openWindow, startSession } from '../support/window.ts';

describe.skipIf(!hasDesktop)('setting Perch up in the window', () => {
  test('shows the hooks’ change before making it, then repairs and uninstalls them', async () => {
    const box = sandbox();
    const own = '{\n  "model": "opus"\n}\n';
    const file = box.write('.claude/settings.json', '{\n  "model":');
    const read = () => fs.readFileSync(file, 'utf8');
    const { page, button, dialog, openSettings } = await openWindow(box);
    await expectPage(page.getByRole('heading', { name: 'Welcome to Perch' })).toBeVisible();
    await button('Install hooks…').click();
    await expectPage(dialog).toContainText('line 2');
    await expectPage(button('Install')).toBeDisabled();

    box.write(file, own);
    await button('Try again').click();
    await expectPage(dialog).toContainText('~/.claude/settings.json');
    const added = await dialog.locator('[data-kind=added]').allTextContents();
    expect(added.join('\n')).toContain('PermissionRequest');
    expect(read()).toBe(own);
    await button('Install').click();
    await expectPage(page.getByRole('heading', { name: 'Hooks are installed' })).toBeVisible();
    expect(read().split('\n')).toEqual(expect.arrayContaining(added.map((line) => line.slice(1))));

    box.write(file, own);
    await openSettings('Claude Code');
    await expectPage(button('Repair hooks…')).toBeVisible();
    await button('Repair…').click();
    await button('Install').click();
    await expectPage(page.getByText('Installed', { exact: true })).toBeVisible();
    await expectPage(button('Dismiss warning')).toBeHidden();

    await openSettings('Doctor');
    await expectPage(page.getByRole('region', { name: 'Checks' })).toContainText('OK');
    await openSettings('Claude Code');
    await button('Uninstall hooks').click();
    await expectPage(page.getByText('Not installed')).toBeVisible();
    expect(read()).toBe(own);
  });

  test('silences a kind of notification, and a project', async () => {
    const box = sandbox();
    const { page, desktop, button, row, openSettings } = await openWindow(box);
    const muted = await startSession(box, 'muted');
    await button('Mute this project').click();
    await expectPage(row('muted').getByRole('img', { name: 'Muted' })).toBeVisible();
    await openSettings('Notifications');
    await page.getByRole('switch', { name: 'A turn finishes' }).uncheck();
    await page.getByRole('switch', { name: 'A session ends' }).uncheck();
    await expect
      .poll(() => box.call('settings.get'))
      .toMatchObject({
        notify: { finished: false, ended: false, permission: true },
        mutedProjects: [muted.cwd],
      });

    await muted.hook('PermissionRequest', bash('ls'));
    await (await startSession(box, 'finished')).hook('Stop');
    await (await startSession(box, 'heard')).hook('PermissionRequest', bash('ls'));
    await expect
      .poll(() => desktop.notifications.map(({ title }) => title))
      .toEqual([expect.stringContaining('heard')]);

    await button(`Remove ${muted.cwd}`).click();
    await button('Pause notifications').click();
    await expect
      .poll(() => box.call('settings.get'))
      .toMatchObject({ mutedProjects: [], notificationsPaused: true });
  });

  test('saves what is typed, and keeps what it refuses beside the reason', async () => {
    const box = sandbox();
    const received = [];
    const phone = http.createServer((request, response) => response.end(String(received.push(request.url))));
    await once(phone.listen(0, '127.0.0.1'), 'listening');
    box.onClose(() => phone.close());
    const { page, button, openSettings } = await openWindow(box);
    const field = (name) => page.getByRole('textbox', { name });
    async function enter(name, text) {
      await field(name).fill(text);
      await field(name).press('Enter');
    }

    await openSettings('General');
    await enter('Keep offers for', 'a week');
    await expectPage(page.getByRole('alert')).toContainText('Enter a number above 0');
    await expectPage(field('Keep offers for')).toHaveValue('a week');
    await enter('Keep offers for', '3');
    await field('Terminal command').fill('"/opt/my term" -e');
    await page.getByRole('radio', { name: 'Dark' }).click();
    await page.waitForFunction(() => matchMedia('(prefers-color-scheme: dark)').matches);
    await openSettings('Claude Code');
    await enter('Add folder', '~/.claude-work');
    await expectPage(page.getByRole('region', { name: 'Folders' })).toContainText(
      '~/.claude-workDoes not exist yet.',
    );

    await openSettings('Remote');
    await enter('Webhook address', 'my-topic');
    await expectPage(page.getByRole('alert')).toContainText('starts with https://');
    const url = `http://127.0.0.1:${phone.address().port}/topic`;
    await enter('Webhook address', url);
    await page.getByRole('radio', { name: 'JSON' }).click();
    await button('Send a test').click();
    await expect.poll(() => received).toEqual(['/topic']);
    expect(box.readJson(path.join(box.perchHome, 'settings.json'))).toEqual({
      theme: 'dark',
      resumeOfferDays: 3,
      terminalCommand: ['/opt/my term', '-e'],
      claudeDirs: ['~/.claude-work'],
      webhook: { url, format: 'json', afterMinutes: 5, sendDetail: false },
    });
  });
});
