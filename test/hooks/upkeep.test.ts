import fs from 'node:fs';
import path from 'node:path';
import { applyPatch } from 'diff';
import { expect, test } from 'vitest';
import { fireHook, handlersOf } from '../support/installed-hooks.ts';
import { listen } from '../support/listener.ts';
import { kill } from '../support/sandbox.ts';
import { sandbox } from '../support/test-sandbox.ts';

const SETTINGS = '.claude/settings.json';
const saved = (box) => fs.readFileSync(path.join(box.home, SETTINGS), 'utf8');
const warnings = async (box) => (await box.call('app.status')).warnings.map(({ message }) => message).join();
const states = async (box) => (await box.call('hooks.status')).map(({ state }) => state);
const upgrade = (box) => box.write('bin/claude', '#!/bin/sh\necho 2.1.358\n');

function edit(box, change) {
  const settings = box.readJson(SETTINGS);
  change(settings.hooks);
  box.write(SETTINGS, settings);
}

test('shows the change first, then installs into every folder and uninstalls again', async () => {
  const box = sandbox();
  box.write(SETTINGS, '{\n  "model": "opus"\n}\n');
  await box.serve();
  await box.call('settings.update', { claudeDirs: ['~/second'] });

  const previews = await box.call('hooks.preview');
  expect(await states(box)).toEqual(['absent', 'absent']);
  const promised = [applyPatch(saved(box), previews[0].diff), applyPatch('', previews[1].diff)];
  expect(await box.call('hooks.install')).toMatchObject([{ state: 'installed' }, { state: 'installed' }]);
  expect(previews.map(({ settingsFile }) => fs.readFileSync(settingsFile, 'utf8'))).toEqual(promised);
  expect((await box.call('hooks.preview')).map(({ diff }) => diff)).toEqual(['', '']);

  expect(await box.call('hooks.uninstall')).toMatchObject([{ state: 'absent' }, { state: 'absent' }]);
  expect([saved(box), await warnings(box)]).toEqual(['{\n  "model": "opus"\n}\n', '']);
});

test('at start, updates old commands and adds new events, but restores none that the user removed', async () => {
  const box = sandbox({ claudeVersion: '2.1.70' });
  await box.perch('hooks', 'install');
  const current = handlersOf(box, 'Stop');
  edit(box, (hooks) => {
    hooks.Stop[0].hooks[0].command = ': perch-hook http; an older command';
    delete hooks.PreToolUse;
  });
  upgrade(box);
  await box.serve();

  await expect.poll(() => handlersOf(box, 'Stop')).toEqual(current);
  expect(handlersOf(box, 'Interrupt')).toEqual(current);
  expect(handlersOf(box, 'PreToolUse')).toEqual([]);
  await expect.poll(() => warnings(box)).toContain("lacks Perch's hooks for PreToolUse");
});

test.each([
  ['uninstalled', (box) => box.perch('hooks', 'uninstall'), 'absent'],
  ['removed by hand', (box) => box.write(SETTINGS, '{}\n'), 'missing'],
])('hooks that were %s stay away after an upgrade', async (_, remove, state) => {
  const box = sandbox({ claudeVersion: '2.1.70' });
  await box.perch('hooks', 'install');
  await remove(box);
  // The second folder's update shows that the first has had its turn.
  box.write(path.join(box.perchHome, 'settings.json'), { claudeDirs: ['~/second'], answerFromPerch: true });
  box.write('second/settings.json', { hooks: { Stop: [{ hooks: [{ command: ': perch-hook http;' }] }] } });
  upgrade(box);
  await box.serve();
  await expect.poll(() => handlersOf(box, 'Stop', 'second')[0].command).toContain('curl');
  expect([saved(box), (await states(box))[0]]).toEqual(['{}\n', state]);
});

test.each([
  ['a plain file', () => {}],
  [
    'a linked file',
    (box) => fs.symlinkSync(box.write('dotfiles/claude.json', '{}'), path.join(box.home, SETTINGS)),
  ],
  [
    'a linked folder',
    (box) => {
      fs.renameSync(box.claudeDir, path.join(box.home, 'dotfiles'));
      fs.symlinkSync('dotfiles', box.claudeDir);
    },
  ],
  ['a folder that did not exist at the start', (box) => fs.rmdirSync(box.claudeDir)],
])('warns when the hooks vanish from %s, until one request repairs them', async (_, arrange) => {
  const box = sandbox();
  arrange(box);
  await box.serve();
  for (let time = 0; time < 2; time++) {
    await box.call('hooks.install');
    expect(await warnings(box)).toBe('');
    fs.renameSync(box.write('next', { model: 'opus' }), fs.realpathSync(path.join(box.home, SETTINGS)));
    await expect.poll(() => warnings(box)).toContain("Something removed Perch's hooks");
  }
  await box.perch('hooks', 'uninstall');
  await expect.poll(() => warnings(box)).toBe('');
});

test('warns when a Perch with another folder takes the hooks over', async () => {
  const box = sandbox();
  await box.serve();
  await box.call('hooks.install');
  box.env.PERCH_HOME = path.join(box.home, 'other');
  await box.perch('hooks', 'install');
  await expect.poll(() => warnings(box)).toContain('not the ones that this Perch installs');
});

test("with no claude on the app's PATH, completes the hooks once a session shows its version", async () => {
  const box = sandbox();
  const { pid } = box.standIn();
  box.env.PATH = path.join(box.home, 'nothing');
  await box.serve();
  await box.call('hooks.install');
  expect(handlersOf(box, 'PermissionRequest')).toEqual([]);
  box.write(`.claude/sessions/${pid}.json`, { pid, sessionId: 's', version: '2.1.358', status: 'idle' });
  await expect.poll(() => handlersOf(box, 'PermissionRequest')).toHaveLength(1);
});

test('leaves a half-written settings file alone', async () => {
  const box = sandbox();
  await box.perch('hooks', 'install');
  box.write(SETTINGS, '{"model":');
  await box.serve();
  await expect.poll(() => warnings(box)).toContain('line 1 is not valid JSON');
  await expect(box.call('hooks.install')).rejects.toThrow('line 1');
  expect(saved(box)).toBe('{"model":');
});

test('the hooks follow a monitor whose port was taken', async () => {
  const box = sandbox();
  await box.perch('hooks', 'install');
  await box.serve();
  await kill(box.server);
  const squatter = await listen(box, (response) => response.end('{"ok":true}'), box.address.port);
  const { pid } = box.standIn();
  await fireHook(box, { session_id: 's', hook_event_name: 'UserPromptSubmit', prompt: 'A secret' }, { pid });
  await box.serve({ args: ['--port', String(squatter.port)] });
  expect(await box.session('s')).toMatchObject({ pid, status: 'working', lastUserMessage: 'A secret' });

  await fireHook(box, { session_id: 's', hook_event_name: 'Stop' }, { pid });
  await expect.poll(() => box.session('s')).toMatchObject({ status: 'paused' });
  expect(squatter.requests).toEqual([]);
});
