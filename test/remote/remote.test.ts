import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { CLI, kill, until } from '../support/sandbox.ts';
import { startFarMachine } from '../support/ssh.ts';
import { hasPackages } from '../support/system-packages.ts';
import { sandbox } from '../support/test-sandbox.ts';

const hasSsh = hasPackages('openssh-server', 'openssh-client');
const ASK = { tool_name: 'Bash', tool_input: { command: 'make deploy' } };

const linkOf = async (box) => (await box.call('remotes.list'))[0];
const liveIds = async (box) => (await box.call('sessions.list')).sessions.map(({ id }) => id).toSorted();

/** Two monitors, one following the other, where a session called "one" is at work. */
async function linked() {
  const box = sandbox();
  const far = await startFarMachine(box);
  await Promise.all([box.serve(), far.serve()]);
  const client = far.standIn();
  await far.hook('one', client.pid, 'UserPromptSubmit', { prompt: 'Deploy it' });
  await box.call('remotes.add', { host: 'build' });
  await until(() => box.session('build/one'));
  return { box, far, client };
}

describe.skipIf(!hasSsh)('over OpenSSH', () => {
  test('add starts Perch there, its sessions join the list, and remove takes them away', async () => {
    const box = sandbox();
    const far = await startFarMachine(box);
    await box.serve();
    expect(await box.perch('remote', 'add', 'build')).toEqual({
      code: 0,
      stdout: 'Added build, which has 0 live sessions.\n',
      stderr: '',
    });
    await far.attach(far.monitorPid());
    await box.hook('one', box.standIn().pid, 'UserPromptSubmit');
    await far.hook('one', far.standIn().pid, 'PermissionRequest', ASK);

    await expect
      .poll(() => box.session('build/one'))
      .toMatchObject({
        host: { name: 'build', reachable: true },
        agentState: { state: 'needs_permission', context: { text: 'make deploy' } },
        need: { kind: 'permission' },
        projectDisplayName: 'shop',
        pid: null,
        projectPath: `build:${far.home}/shop`,
      });
    expect(await liveIds(box)).toEqual(['build/one', 'one']);
    expect((await box.perch('remote', 'list')).stdout).toBe('build  connected\n');
    expect((await box.perch('status')).stdout).toContain('shop on build');
    expect(await box.perch('jump')).toMatchObject({
      code: 1,
      stderr: 'perch: shop on build is on another machine. Run: ssh build\n',
    });

    expect((await box.perch('remote', 'remove', 'build')).code).toBe(0);
    expect(await liveIds(box)).toEqual(['one']);
    expect(JSON.parse((await box.perch('remote', 'list', '--json')).stdout)).toEqual([]);
    expect((await box.perch('remote', 'remove', 'build')).code).toBe(1);
  });

  test("the user's configuration for that host opens no port and takes no terminal", async () => {
    const box = sandbox();
    const far = await startFarMachine(box);
    const forwarded = path.join(box.home, 'forwarded');
    fs.appendFileSync(
      far.sshCommand.at(-1),
      `LocalForward ${forwarded} 127.0.0.1:${far.wire.port}\nRequestTTY force\nRemoteCommand false\n`,
    );
    expect((await box.perch('remote', 'add', 'build')).code).toBe(0);
    expect(fs.existsSync(forwarded)).toBe(false);
  });

  test('a cut link is unreachable, not ended; it backs off, reconnects and catches up', async () => {
    const { box, far } = await linked();
    const doomed = far.standIn();
    await far.hook('doomed', doomed.pid, 'UserPromptSubmit', { prompt: 'Wait' });
    await until(() => box.session('build/doomed'));
    far.wire.cut();
    await expect
      .poll(() => linkOf(box))
      .toMatchObject({ state: 'unreachable', problem: expect.stringContaining('The link to build') });

    await far.hook('one', null, 'PermissionRequest', ASK);
    await far.hook('new', far.standIn().pid, 'UserPromptSubmit');
    await kill(doomed);
    await until(() => far.wire.attempts.length >= 3);
    const [, first, second] = far.wire.attempts;
    expect(second - first).toBeGreaterThanOrEqual(2000);
    expect(await box.session('build/doomed')).toMatchObject({
      status: 'working',
      lifecycle: 'active',
      host: { reachable: false },
    });

    far.wire.mend();
    await expect.poll(() => liveIds(box), { timeout: 40_000 }).toEqual(['build/new', 'build/one']);
    expect(await box.session('build/one')).toMatchObject({
      need: { kind: 'permission' },
      host: { reachable: true },
    });
    expect(await box.session('build/doomed')).toMatchObject({ status: 'done', lifecycle: 'closed' });
  });

  test('a link that goes silent is noticed and made again', async () => {
    const { box, far } = await linked();
    far.wire.silence();
    await far.hook('one', null, 'PermissionRequest', ASK);
    await expect
      .poll(() => linkOf(box), { timeout: 30_000 })
      .toMatchObject({ state: 'unreachable', problem: 'build has not answered for 12 seconds.' });
    await expect
      .poll(() => box.session('build/one'))
      .toMatchObject({ status: 'paused', host: { reachable: true } });
  });

  test('starts the far monitor again if it dies, and leaves no ssh behind when this one does', async () => {
    const { box, far } = await linked();
    await kill(far.server);
    await until(() => far.monitorPid() !== far.server.pid);
    await expect.poll(() => linkOf(box)).toMatchObject({ state: 'connected' });
    expect(await box.session('build/one')).toMatchObject({ lifecycle: 'active', host: { reachable: true } });

    const hasClient = async () => (await box.exec('pgrep', ['-f', far.sshCommand.at(-1)])).code === 0;
    expect(await hasClient()).toBe(true);
    await kill(box.server);
    await expect.poll(hasClient).toBe(false);
  });

  test('does not follow itself, nor pass on what it follows', async () => {
    const { box, far } = await linked();
    await far.call('settings.update', { sshCommand: far.sshCommand, remoteHosts: ['self'] });
    await expect
      .poll(() => linkOf(far))
      .toMatchObject({ state: 'unreachable', problem: expect.stringContaining('self is this machine') });

    await box.hook('own', box.standIn().pid, 'UserPromptSubmit');
    const relay = box.spawn(process.execPath, [CLI, 'remote', 'relay'], { stdio: 'pipe' });
    let stdout = '';
    relay.stdout.on('data', (text) => (stdout += text));
    await until(() => stdout.includes('event: current'));
    expect(stdout).toContain('"id":"own"');
    expect(stdout).not.toContain('build/one');
  });

  test('finds a perch that only the login profile puts on the PATH, and explains a missing one', async () => {
    const box = sandbox();
    const far = await startFarMachine(box);

    far.write('.profile', 'printf Welcome\nPATH="$HOME/managed"\n');
    fs.renameSync(path.join(far.home, 'bin'), path.join(far.home, 'aside'));
    expect(await box.perch('remote', 'add', 'build')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Perch is not installed on build'),
    });
    expect((await box.perch('remote', 'list')).stdout).toBe('');

    fs.renameSync(path.join(far.home, 'aside'), path.join(far.home, 'managed'));
    expect((await box.perch('remote', 'add', 'build')).code).toBe(0);
    expect((await box.perch('remote', 'list')).stdout).toContain('build  stopped');
  });

  test('explains a failed login and an unknown host key, and does not keep knocking', async () => {
    const box = sandbox();
    const far = await startFarMachine(box);
    const key = fs.readFileSync(path.join(far.home, 'user-key.pub'));
    far.write('user-key.pub', '');
    expect(await box.perch('remote', 'add', 'build')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('The login to build failed'),
    });

    far.write('user-key.pub', key);
    const known = fs.readFileSync(path.join(far.home, 'known_hosts'));
    far.write('known_hosts', '');
    await box.serve();
    expect((await box.perch('remote', 'add', '--no-check', 'build')).code).toBe(0);
    await expect
      .poll(async () => (await box.perch('remote', 'list')).stdout)
      .toContain('unreachable  The host key of build is not known yet');

    far.write('known_hosts', known);
    await new Promise((resolve) => setTimeout(resolve, 1500));
    expect(far.wire.attempts).toHaveLength(2);
    await box.call('remotes.add', { host: 'build' });
    await expect.poll(() => linkOf(box)).toEqual({ host: 'build', state: 'connected', problem: null });
  });
});

test('the relay ends with its input, be that a pipe or a file', async () => {
  const box = sandbox();
  await box.serve();
  for (const script of [': | "$@"', 'exec "$@" </dev/null']) {
    const relay = [process.execPath, CLI, 'remote', 'relay'];
    expect(await box.exec('sh', ['-c', script, 'sh', ...relay])).toMatchObject({ code: 0, stderr: '' });
  }
  expect((await box.perch('remote', 'relay', '--port', 'x')).code).toBe(2);
});
