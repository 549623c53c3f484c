import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { inSeconds } from '../../limits/status-lines.ts';
import { toolCall } from '../../support/mock-api.ts';
import { RealClient } from '../../support/real-client.ts';
import { until } from '../../support/sandbox.ts';
import { hasPackages } from '../../support/system-packages.ts';
import { killIfRunning } from '../../support/terminals.ts';
import { sandbox } from '../../support/test-sandbox.ts';
import { Recorder } from './recorder.ts';

// Each of the client's modes, followed by a real monitor. With RECORD_TO set to a folder, each run is also
// saved there as a recording for test/fixtures/scenarios.

const touch = (name) => toolCall('Bash', { command: `touch ${name}` });

function gate() {
  let open;
  return { wait: new Promise((resolve) => (open = resolve)), open };
}

/** The client's daemon and its workers are in no pane. */
function killBackground(box, recorder) {
  const read = (name) =>
    fs.existsSync(path.join(box.claudeDir, name)) ? box.readJson(path.join(box.claudeDir, name)) : {};
  const workers = Object.values(read('daemon/roster.json').workers ?? {});
  const jobs = recorder.registry().filter(({ kind }) => kind === 'bg');
  for (const { pid } of [read('daemon.lock'), ...workers, ...jobs]) if (pid) killIfRunning(pid);
}

async function begin(name, env = {}) {
  const box = sandbox();
  const client = await RealClient.install(box, { env });
  await box.serve();
  expect((await box.perch('hooks', 'install')).code).toBe(0);
  const recorder = new Recorder(box);
  box.onClose(async () => {
    if (name && process.env.RECORD_TO)
      fs.writeFileSync(path.join(process.env.RECORD_TO, `${name}.jsonl`), String(recorder));
    killBackground(box, recorder);
  });

  /** A checkpoint: `screen` says what the terminal shows, and `shows` what Perch must then say. */
  async function check(id, screen, { status, state, ...shows }) {
    await sleep(1500);
    recorder.add({ kind: 'expect', session_id: id, status, state, shows, screen });
    await expect.poll(() => box.session(id)).toMatchObject({ status, agentState: { state }, ...shows });
  }
  return { box, client, recorder, check };
}

const FINISHED = { status: 'paused', state: 'idle', attention: 'unread' };
const ASKING = { status: 'paused', state: 'needs_permission', attention: 'blocked' };
const ENDED = { status: 'done', state: 'session_ended' };

function limitHeaders(resetsAt, usedShare) {
  const status = usedShare < 1 ? 'allowed' : 'rejected';
  const unified = {
    status,
    reset: resetsAt,
    'representative-claim': 'five_hour',
    '5h-status': status,
    '5h-utilization': usedShare,
    '5h-reset': resetsAt,
    'overage-status': 'rejected',
    'overage-disabled-reason': 'org_level_disabled',
  };
  return Object.fromEntries(
    Object.entries(unified).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, `${value}`]),
  );
}
const limitReply = (resetsAt) => ({ status: 429, headers: limitHeaders(resetsAt, 1) });
const SUBSCRIBER = { ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: 'sk-ant-oat01-made-up' };

describe.skipIf(!hasPackages('tmux'))('the real client', { tags: ['release'], timeout: 330_000 }, () => {
  test('as a background agent is marked, and no loss when stopped', async () => {
    const { box, client, recorder, check } = await begin('background-agent');
    client.api.on('Tidy the cart', touch('cart.ts'), { text: 'Tidied.' });
    await box.exec('claude', ['--bg', 'Tidy the cart'], { cwd: client.project() });
    const { sessionId: id, jobId } = await until(
      () => recorder.registry().find(({ status }) => status === 'waiting'),
      60_000,
    );
    await check(id, 'no terminal shows it; its dialog is open once attached', {
      ...ASKING,
      background: true,
    });

    const pane = await client.start({ args: ['attach', jobId] });
    await pane.waitFor('touch cart.ts');
    await check(id, 'attached, permission dialog for Bash', { ...ASKING, background: true });
    await pane.pressUntil('Enter', async () => !(await pane.dialog()));
    await pane.waitFor('Tidied.');
    await check(id, 'answer shown, empty prompt', { ...FINISHED, background: true });
    await box.exec('claude', ['stop', jobId]);
    await until(() => recorder.hooks('SessionEnd').length > 0);
    await sleep(2000);
    await check(id, 'stopped with `claude stop`', { ...ENDED, lifecycle: 'closed' });
  });

  test('in the background gets a terminal from Jump, and comes back as itself after a crash', async () => {
    const { box, client, recorder } = await begin(null);
    client.api.on('Tidy the cart', { text: 'Tidied.' });
    await box.exec('claude', ['--bg', 'Tidy the cart'], { cwd: client.project() });
    const { session_id: id } = await until(() => recorder.hooks('Stop')[0], 60_000);
    await until(async () => (await box.session(id))?.background);
    const jump = async () => Object.values(await box.perch('jump', id)).join(' ');
    expect(await jump()).toContain('is in tmux perch:0');
    await (await client.attach('perch:0')).waitFor('Tidied.');
    expect(await jump()).toContain('is in tmux perch:0');
    expect(await client.tmux('list-panes', '-a', '-F', '#S')).toBe('perch\n');

    await client.tmux('kill-server');
    killBackground(box, recorder);
    await expect.poll(() => box.session(id)).toMatchObject({ lifecycle: 'resumable' });
    expect(await box.perch('resume', '--all')).toMatchObject({ code: 0, stderr: '' });
    await (await client.attach('perch:0')).waitFor('Tidied.');
    await expect
      .poll(() => box.call('sessions.list'))
      .toMatchObject({ sessions: [{ id, background: true }], resumable: [] });
  });

  test("tells its limits to the wrapped status line, which still shows the user's own", async () => {
    const { box, client } = await begin(null, SUBSCRIBER);
    const [file, resetsAt] = [path.join(box.claudeDir, 'settings.json'), inSeconds(3600)];
    box.write(file, {
      ...box.readJson(file),
      statusLine: { type: 'command', command: `grep -c session_id | sed "s/^/it's mine /"` },
    });
    expect((await box.perch('limits', 'install')).code).toBe(0);
    client.api.on('Hello', { text: 'Hi.', headers: limitHeaders(resetsAt, 0.42) });
    const pane = await client.start();
    await pane.say('Hello');
    await expect
      .poll(() => box.call('limits.list'))
      .toMatchObject([{ windows: [{ name: 'five_hour', usedPercent: 42, resetsAt }] }]);
    await pane.waitFor("it's mine 1");
  });

  test('parked with the left arrow is one conversation', async () => {
    const { client, recorder, check } = await begin('parked');
    client.api.on('Tidy the cart', { text: 'Tidied.' }).on('Test it', { text: 'Tested.' });
    const pane = await client.start();
    await pane.say('Tidy the cart');
    await pane.waitFor('Tidied.');
    const parked = pane.sessionId;
    await check(parked, 'answer shown, empty prompt', FINISHED);
    await pane.pressUntil('Left', async () => !(await pane.screen()).includes('for agents'));
    const { sessionId: fork } = await until(
      () => recorder.registry().find(({ jobId }) => jobId && jobId === pane.registry().parkedJobId),
      60_000,
    );
    await sleep(4000);
    await check(fork, 'the list of agents, with this one', {
      status: 'paused',
      state: 'idle',
      background: true,
    });
    await pane.press('Enter');
    await sleep(4000);
    await pane.say('Test it');
    await pane.waitFor('Tested.');
    await check(fork, 'the fork in the same terminal, answer shown', { ...FINISHED, background: true });
  });

  test('in a team says which teammate is blocked, and on what', async () => {
    const { client, recorder, check } = await begin('team', {
      CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS: '1',
    });
    const teammate = { name: 'reviewer', description: 'Review', prompt: 'Review the cart' };
    client.api
      .on('Split the work', toolCall('Agent', teammate), { text: 'Started a reviewer.' })
      .on('Review the cart', touch('review.md'), { text: 'Reviewed.' })
      .on('idle_notification', { text: 'The review is in.' });
    const pane = await client.start({ args: ['--teammate-mode', 'tmux'] });
    const lead = await until(() => pane.sessionId);
    await pane.say('Split the work');
    await pane.waitFor('touch review.md', 90_000);
    const mate = recorder.hooks('SessionStart').find(({ session_id }) => session_id !== lead).session_id;
    await sleep(7000);
    await check(lead, "the reviewer's permission dialog for Bash", ASKING);
    await check(mate, 'waits for its lead to approve Bash', { ...ASKING, leadId: lead, title: 'reviewer' });
    await pane.accept();
    await until(() => recorder.hooks('Stop').some(({ session_id }) => session_id === mate), 60_000);
    await pane.waitFor('The review is in.');
    await check(lead, 'answer shown, empty prompt, teammate idle', FINISHED);
    await check(mate, 'answer shown, empty prompt', { status: 'paused', state: 'idle', attention: 'idle' });
  });

  test('with a teammate in its process finishes when the team has', async () => {
    const { client, check } = await begin('team-in-process', { CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS: '1' });
    const teammate = { name: 'reviewer', description: 'Review', prompt: 'Review the cart' };
    const review = gate();
    client.api
      .on('Split the work', toolCall('Agent', teammate), { text: 'Started a reviewer.' })
      .on('Review the cart', { ...touch('review.md'), wait: review.wait }, { text: 'Reviewed.' })
      .on('idle_notification', { text: 'The review is in.' });
    const pane = await client.start({ args: ['--teammate-mode', 'in-process'] });
    const lead = await until(() => pane.sessionId);
    await pane.say('Split the work');
    await pane.waitFor('Started a reviewer.');
    await check(lead, 'answer shown, the reviewer at work', { status: 'working', state: 'delegating' });
    review.open();
    await pane.waitFor('touch review.md');
    await check(lead, "the reviewer's permission dialog for Bash", ASKING);
    await pane.accept();
    await pane.waitFor('The review is in.');
    await check(lead, 'answer shown, empty prompt, teammate idle', FINISHED);
  });

  test('on a schedule sleeps between its ticks', async () => {
    const { client, check } = await begin('schedule');
    const cron = { cron: '* * * * *', prompt: 'Look at the deploy', recurring: true };
    const ticks = [{ text: 'Still running.' }];
    client.api
      .on('Check every minute', toolCall('CronCreate', cron), { text: 'Scheduled.' })
      .on('Look at the deploy', () => ticks.shift() ?? touch('deployed'), { text: 'Deployed.' });
    const pane = await client.start();
    const id = await until(() => pane.sessionId);
    await pane.say('Check every minute');
    await pane.waitFor('Scheduled.');
    await check(id, 'answer shown, one scheduled task', FINISHED);
    await pane.waitFor('Still running.', 120_000);
    await check(id, "a tick's answer shown, empty prompt", {
      status: 'paused',
      state: 'idle',
      lastUserMessage: 'Check every minute',
    });
    await pane.waitFor('touch deployed', 120_000);
    await check(id, "a tick's permission dialog for Bash", ASKING);
    await pane.accept();
    await pane.waitFor('Deployed.');
    await check(id, "a tick's answer shown, empty prompt", {
      status: 'paused',
      state: 'idle',
      attention: 'sleeping',
      wakes: { reason: 'schedule' },
    });
  });

  test('at a usage limit sleeps until it continues, and is blocked once that is cancelled', async () => {
    const { client, check } = await begin('usage-limit', SUBSCRIBER);
    client.api
      .on('Run the migration', () => limitReply(inSeconds(20)))
      .on('usage limit has reset', { text: 'Migrated.' })
      .on('Run the next', () => limitReply(inSeconds(3600)));
    const limited = { status: 'paused', state: 'error', attention: 'sleeping', wakes: { reason: 'limit' } };
    const pane = await client.start();
    const id = await until(() => pane.sessionId);
    await pane.say('Run the migration');
    await pane.waitFor(/continu\w+ automatically/i);
    await check(id, 'limit reached, set to continue automatically', limited);
    await pane.waitFor('Migrated.', 200_000);
    await check(id, 'continued by itself, answer shown', {
      ...FINISHED,
      lastUserMessage: 'Run the migration',
    });
    await pane.say('Run the next');
    await sleep(5000);
    await check(id, 'limit reached, set to continue automatically', limited);
    await pane.pressUntil('Escape', async () => (await pane.screen()).includes('cancelled'));
    await check(id, 'automatic continue cancelled', {
      status: 'paused',
      state: 'error',
      attention: 'blocked',
      wakes: null,
    });
  });

  test('in a worktree shows its permission mode and a background shell', async () => {
    const { box, client, check } = await begin('worktree');
    const git = (...args) =>
      box.exec('git', ['-c', 'user.name=dev', '-c', 'user.email=dev@example.com', ...args], {
        cwd: client.project(),
      });
    await git('init');
    await git('commit', '--allow-empty', '-m', 'Start');
    const config = path.join(box.claudeDir, '.claude.json');
    box.write(config, {
      ...box.readJson(config),
      projects: { [client.project()]: { hasTrustDialogAccepted: true } },
    });
    // A background shell has a process group of its own, so this one ends itself when the client has gone.
    client.api.on(
      'Start the server',
      toolCall('Bash', { command: 'tail -f /dev/null --pid=$PPID', run_in_background: true }),
      { text: 'Started.' },
    );
    const pane = await client.start({
      args: ['--worktree', 'checkout-fix', '--permission-mode', 'acceptEdits', '--allowedTools', 'Bash'],
    });
    const id = await until(() => pane.sessionId);
    await pane.say('Start the server');
    await pane.waitFor('Started.');
    await check(id, 'answer shown, accept edits on, one background shell', {
      ...FINISHED,
      permissionMode: 'acceptEdits',
      backgroundShells: ['tail -f /dev/null --pid=$PPID'],
    });
    await pane.press('BTab');
    await check(id, 'mode changed', FINISHED);
  });
});
