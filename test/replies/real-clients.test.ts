// @module-tag release
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { runIfAllowed } from '../agents/codex/mock-api.ts';
import { setUpCodex } from '../agents/codex/real-client.ts';
import { installGemini, shell } from '../agents/gemini/real-client.ts';
import { RealOpenCode } from '../agents/opencode/client.ts';
import { toolCall } from '../support/mock-api.ts';
import { RealClient } from '../support/real-client.ts';
import { repositoryIn } from '../support/repositories.ts';
import { until } from '../support/sandbox.ts';
import { hasPackages } from '../support/system-packages.ts';
import { killIfRunning, standIn, detach } from '../support/terminals.ts';
import { sandbox } from '../support/test-sandbox.ts';
import { startXServer, X_PACKAGES } from '../support/x-server.ts';

const REVIEW =
  'My comments:\n\ncart.js:1\n> const größe = `${a}`; // 漢字 😀\nUse let.\n\ntax.js:3\n> round()\nKeep this.';
const LOOKALIKES = [
  '!touch ran',
  '/usr/bin is full',
  'see @cart',
  'in C:\\',
  `${'A long line. '.repeat(120)}End.`,
];
const COMMAND = 'touch approved';

/** Each starts its client, and gives it a first prompt. After `hold`, a turn lasts until `release`; after `ask`, it asks. */
const CLIENTS = {
  async claude(box, released) {
    const client = await RealClient.install(box);
    client.api
      .on('hold on', { text: 'Held.', wait: released })
      .on('run it', toolCall('Bash', { command: COMMAND }));
    // The client's trust in a folder ends at a repository within it.
    const config = box.readJson('.claude/.claude.json');
    box.write('.claude/.claude.json', {
      ...config,
      projects: { [client.project()]: config.projects[box.home] },
    });
    const pane = await client.start();
    await pane.say('hello');
    return {
      press: (...keys) => pane.press(...keys),
      screen: () => pane.screen(),
      menu: ['M-p'],
    };
  },
  async codex(box, released) {
    const script = { 'hold on': [{ text: 'Held.', wait: released }], 'run it': [runIfAllowed(COMMAND)] };
    const terminal = await (await setUpCodex(box, script)).open();
    await terminal.shows(/›/);
    await terminal.say('hello');
    return terminal;
  },
  async opencode(box, released) {
    const client = await RealOpenCode.install(box);
    client.on('hold on', { text: 'Held.', wait: released });
    client.on('run it', toolCall('bash', { command: COMMAND, description: 'Touch' }));
    await box.perch('hooks', 'install', '--agent', 'opencode');
    await client.start();
    await client.say('hello');
    return {
      press: (...keys) => client.press(...keys),
      screen: () => client.tmux('capture-pane', '-p'),
      menu: ['C-p'],
    };
  },
  async gemini(box, released) {
    const { api, start } = await installGemini(box);
    const done = () => [{ text: 'Done.' }];
    api.replies.push(...Array.from({ length: LOOKALIKES.length + 2 }, done), released.then(done), done(), [
      shell(COMMAND),
    ]);
    await box.perch('hooks', 'install', '--agent', 'gemini');
    const pane = await start();
    await pane.say('hello');
    return { press: (...keys) => box.exec('tmux', ['send-keys', ...keys]), screen: pane.screen };
  },
};

function follow(box, screen) {
  const fail = async (error) =>
    expect.fail(`${error.message}\n${JSON.stringify(await prompts())}\n${await screen()}`);
  const session = async () => (await box.call('sessions.list')).sessions[0];
  const wait = (test) => until(async () => (await test(await session())) || sleep(200), 60_000).catch(fail);
  const entries = async () =>
    (await box.call('conversation.page', { id: (await session()).id, start: 0, count: 200 })).entries;
  async function prompts() {
    return (await entries())
      .filter(({ kind, from }) => kind === 'prompt' && from === 'user')
      .map(({ text }) => text.trim());
  }
  return {
    session,
    wait,
    prompts,
    send: async (text) => box.call('replies.send', { id: (await session()).id, text }),
    // The state is read last: an earlier one could be the idleness from before the prompt.
    answered: (count) =>
      wait(async () => {
        if ((await prompts()).length < count || (await entries()).at(-1).kind !== 'reply') return false;
        const { agentState, replies } = await session();
        return agentState.state === 'idle' && replies.length === 0;
      }),
  };
}

test.for(Object.keys(CLIENTS))(
  'the real %s takes replies as its user’s prompts',
  { timeout: 400_000 },
  async (agent) => {
    const box = sandbox();
    const shop = repositoryIn(box, 'shop', { 'cart.js': 'one\n' });
    let release;
    const terminal = await CLIENTS[agent](box, new Promise((resolve) => (release = resolve)));
    await box.serve();
    const { session, wait, prompts, send, answered } = follow(box, terminal.screen);
    await answered(1);

    shop.write({ 'cart.js': 'one\ntwo\n' });
    const sent = ['hello'];
    for (const text of [REVIEW, ...LOOKALIKES]) {
      await send(text);
      await answered(sent.push(text));
    }
    expect(await prompts()).toEqual(sent);
    await wait(({ changes }) => changes?.added === 1);

    await send('hold on');
    await wait(({ status }) => status === 'working');
    expect(await send('and then this')).toBe('queued');
    await terminal.press('-l', 'half');
    await until(async () => (await terminal.screen()).includes('half'));
    release();
    if (agent !== 'codex') {
      await wait(({ replies }) => replies[0].problem.includes('half-typed draft'));
      await terminal.press('C-u');
    }
    await answered(sent.push('hold on', 'and then this'));

    if (terminal.menu) {
      await terminal.press(...terminal.menu);
      await until(async () => /\besc\b/i.test(await terminal.screen()));
      await expect(send('into a menu')).rejects.toThrow(/dialog/);
      await until(
        async () =>
          !/\besc\b/i.test(await terminal.screen()) ||
          void (await terminal.press('Escape'), await sleep(1000)),
      );
      await wait(({ agentState }) => agentState.state === 'idle');
    }

    await send('run it');
    await wait(({ agentState }) => agentState.state === 'needs_permission');
    await expect(send('y')).rejects.toThrow('permission');
    expect(await prompts()).toEqual([...sent, 'run it']);
    expect([
      (await session()).replies,
      fs.existsSync(`${shop.tree}/approved`),
      fs.existsSync(`${shop.tree}/ran`),
    ]).toEqual([[], false, false]);
  },
);

test.skipIf(!hasPackages(...X_PACKAGES, 'kitty', 'libgl1-mesa-dri', 'libglx-mesa0', 'libgl1'))(
  'the real claude takes a reply in a tab of kitty that is not in front',
  { timeout: 200_000 },
  async () => {
    const box = sandbox();
    await startXServer(box);
    const client = await RealClient.install(box);
    const socket = `unix:${box.home}/kitty`;
    const remote = async (...args) => (await box.exec('kitty', ['@', '--to', socket, ...args])).stdout;
    const options = [
      '-o',
      'allow_remote_control=socket-only',
      '-o',
      'update_check_interval=0',
      '--listen-on',
      socket,
    ];
    const agent = standIn(box, ['claude', 'hello']);
    await detach(box, ['kitty', ...options, '-d', client.project(), ...agent.command]);
    const pid = await agent.pid();
    box.onClose(() => killIfRunning(-pid));
    await box.serve();
    const { send, prompts, answered } = follow(box, () => remote('get-text', '--match', 'id:1'));
    await answered(1);
    await remote('launch', '--type', 'tab', 'cat');
    await send(REVIEW);
    await answered(2);
    expect([await prompts(), (await remote('get-text', '--match', 'id:2')).trim()]).toEqual([
      ['hello', REVIEW],
      '',
    ]);
  },
);
