import { expect, test } from 'vitest';
import { historyOf } from '../support/history.ts';
import { sandbox } from '../support/test-sandbox.ts';
import { prompt, reply, SONNET, transcriptOf } from '../support/transcripts.ts';

/** A session that has been summed once, at $3. */
async function summedSession() {
  const box = sandbox();
  const session = transcriptOf(box, 's');
  session.append(prompt('Go'), reply('a', { input_tokens: 1e6 }));
  const history = historyOf(box);
  const { id, cwd, file } = session;
  const listed = { id, cwd, file, agent: 'claude', home: box.claudeDir, lostMs: -1, isAtWork: true };
  async function costUsd() {
    const { sessions } = await history.summarise([{ session: listed, changed: null }]);
    return sessions[0].summary.cost?.totalUsd;
  }
  expect(await costUsd()).toBeCloseTo(3);
  return { box, session, history, costUsd };
}

test('a session’s cost takes in later responses, and a count that grows after it was summed', async () => {
  const { session, costUsd } = await summedSession();
  session.append(reply('b', { input_tokens: 1e6 }));
  expect(await costUsd()).toBeCloseTo(6);
  session.append(reply('a', { input_tokens: 1e6, output_tokens: 1e6 }));
  expect(await costUsd()).toBeCloseTo(21);
});

test('also when another process has taken in that count', async () => {
  const { box, session, costUsd } = await summedSession();
  session.append(reply('a', { input_tokens: 1e6, output_tokens: 1e6 }));
  await historyOf(box).refresh();
  expect(await costUsd()).toBeCloseTo(18);
});

test('it follows a new price', async () => {
  const { box, costUsd } = await summedSession();
  box.write(`${box.perchHome}/prices.json`, { models: { [SONNET]: { input: 5 } } });
  expect(await costUsd()).toBeCloseTo(5);
});

test('it starts anew after the session is deleted, each time', async () => {
  const { session, history, costUsd } = await summedSession();
  for (const id of ['b', 'c']) {
    await history.delete({ id: 's' });
    const timestamp = new Date(Date.now() + 1).toISOString();
    session.append(reply(id, { input_tokens: 2e6 }, { timestamp }));
    expect(await costUsd()).toBeCloseTo(6);
  }
});
