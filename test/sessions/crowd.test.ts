import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../common/settings.ts';
import { claude } from '../../main/agents/claude/agent.ts';
import { openSessions } from '../../main/sessions/open-sessions.ts';
import { register } from '../support/claude-files.ts';
import { until } from '../support/sandbox.ts';
import { testClock } from '../support/test-clock.ts';
import { sandbox } from '../support/test-sandbox.ts';
import { prompt, reply, transcriptOf } from '../support/transcripts.ts';

/** Six sessions that work and write. The first is returned, just after its transcript was last read. */
async function crowd({ isListed }) {
  const [box, clock] = [sandbox(), testClock()];
  const sessions = Array.from({ length: 6 }, (_, index) => ({
    ...transcriptOf(box, `s${index}`),
    pid: box.standIn().pid,
  }));
  for (const { id, pid, append } of sessions) {
    append(prompt('Go'));
    if (isListed) register(box, pid, id, { status: 'busy' });
  }
  const sources = {
    environment: box.environment,
    clock,
    agents: [claude],
    homes: () => [{ agent: claude, home: box.claudeDir }],
    settings: () => DEFAULT_SETTINGS,
    warn() {},
  };
  const { table, tracker, transcripts, catchUp } = openSessions(sources, true, () => ({
    commit() {},
    find() {},
  }));
  box.onClose(tracker.close);
  await catchUp();
  for (const { id, pid, file, cwd } of sessions) {
    const payload = { session_id: id, hook_event_name: 'UserPromptSubmit', transcript_path: file, cwd };
    tracker.receive({ agent: 'claude', payload, at: Date.now(), pid, hookPid: null, note: null });
  }
  const sizes = new Map();
  transcripts.onTranscripts((id, changed) => sizes.set(id, changed?.bytes ?? 0));
  /** Ends once the history has been told, which does not wait for the reading. */
  async function write(session, line) {
    const before = sizes.get(session.id) ?? 0;
    session.append(line);
    await until(() => sizes.get(session.id) > before);
  }
  const [first, ...others] = sessions;
  async function pass(seconds) {
    for (let count = 0; count < seconds; count++) {
      for (const session of others) await write(session, reply(crypto.randomUUID()));
      await clock.advance(1000);
      tracker.everySecond();
    }
  }
  await pass(1);
  await write(first, reply('first'));
  await pass(1);
  return { box, first, pass, write: (line) => write(first, line), shown: () => table.get(first.id) };
}

const interruption = () => prompt([{ type: 'text', text: '[Request interrupted by user]' }]);

test('in a crowd, a working session’s transcript is read within five seconds', async () => {
  const { write, pass, shown } = await crowd({ isListed: true });
  await write({ type: 'custom-title', customTitle: 'Renamed' });
  await pass(4);
  expect(shown().title).toBeNull();
  await pass(1);
  expect(shown().title).toBe('Renamed');
});

test('it is read at once when the agent reports that the session has stopped', async () => {
  const { box, first, write, shown } = await crowd({ isListed: true });
  await write(interruption());
  register(box, first.pid, first.id, { status: 'idle' });
  await expect.poll(() => shown().agentState.state).toBe('interrupted');
});

test('it is read within a second if the agent reports no status', async () => {
  const { write, pass, shown } = await crowd({ isListed: false });
  await write(interruption());
  await pass(1);
  expect(shown().agentState.state).toBe('interrupted');
});
