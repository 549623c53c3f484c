import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { previewText } from '../../common/attention.ts';
import { replyGist } from '../../common/gist.ts';
import { inQueueOrder } from '../../common/queue.ts';
import { isMuted, isNews } from '../../main/alerts/messages.ts';
import { describeSessions } from '../../main/cli/status.ts';
import { trayView } from '../../main/desktop/tray-menu.ts';
import { readRemoteSession } from '../../main/remote/remote-session.ts';
import { openMarks } from '../../main/sessions/marks-file.ts';
import { withMarks } from '../../main/sessions/marks.ts';
import { createSessionTable } from '../../main/sessions/table.ts';
import { toSections } from '../../renderer/sessions/sections.ts';
import { appendLines, transcriptOf, userLine } from '../support/claude-files.ts';
import { kill } from '../support/sandbox.ts';
import { testClock } from '../support/test-clock.ts';
import { sandbox } from '../support/test-sandbox.ts';

const NOW = 1_000_000;
const STATES = { finished: 'idle', permission: 'needs_permission' };

/** A session of another machine, as the first release sends it. */
function far(id, kind, stateSince, fields = {}) {
  const context = kind === 'finished' ? { kind: 'reply', text: `Reply of ${id}` } : undefined;
  const sent = {
    id,
    projectDisplayName: id,
    agentState: {
      group: kind ? 'needs_you' : 'autonomous',
      state: STATES[kind] ?? 'thinking',
      label: kind ?? '',
      context,
    },
    need: kind && { kind, id: `${kind}:${stateSince}` },
    stateSince,
    ...fields,
  };
  return readRemoteSession('rig', JSON.stringify(sent), 0, NOW * 1000);
}

function open(sessions, box = sandbox(), clock = testClock(NOW * 1000)) {
  const warnings = [];
  const marks = openMarks(box.perchHome, (_, message) => message && warnings.push(message));
  const table = withMarks(createSessionTable([], { commit() {}, find() {} }, clock), marks, clock);
  table.setRemote('rig', sessions);
  const order = () => inQueueOrder(table.list().sessions).map(({ projectDisplayName }) => projectDisplayName);
  return { box, clock, table, warnings, order };
}

test('a seen turn stays seen across a restart, and the next turn is unread', () => {
  const { box, table } = open([far('a', 'finished', 1)]);
  expect(table.get('rig/a')).toMatchObject({ attention: 'unread', lastReply: 'Reply of a' });
  table.mark(['rig/a'], { seen: true });
  const again = open([far('a', 'finished', 1)], box).table;
  expect(again.get('rig/a')).toMatchObject({ attention: 'idle', seen: true, need: null });
  expect(again.list().counts).toMatchObject({ unread: 0, idle: 1 });
  again.setRemote('rig', [far('a', 'finished', 2)]);
  expect(again.get('rig/a')).toMatchObject({ attention: 'unread', seen: false });
});

test('a session with a schedule sleeps once its turn is seen', () => {
  const { table } = open([far('a', 'finished', NOW, { scheduledAt: NOW + 60 })]);
  table.mark(['rig/a'], { seen: true });
  expect(table.get('rig/a')).toMatchObject({
    attention: 'sleeping',
    wakes: { reason: 'schedule', at: NOW + 60 },
  });
  expect(previewText(table.get('rig/a'), 50)).toMatch(/^Scheduled, next at/);
});

test('seeing never clears a blocked session, and a mark on an unknown one marks none', () => {
  const { table } = open([far('a', 'permission', 1), far('b', 'finished', 1)]);
  table.mark(['rig/a'], { seen: true });
  expect(() => table.mark(['rig/b', 'rig/c'], { seen: true })).toThrow('no longer listed');
  expect(table.list().counts).toMatchObject({ blocked: 1, unread: 1 });
});

test('a snooze ends at its time as a new occasion, or when the session has something new', async () => {
  const sessions = [far('a', 'finished', 1), far('b', 'permission', 1), far('c', null, 1)];
  const { table, clock } = open(sessions);
  const before = table.get('rig/a').need;
  table.mark(['rig/a', 'rig/b'], { snoozedUntil: NOW + 3600 });
  expect(() => table.mark(['rig/c'], { snoozedUntil: NOW + 60 })).toThrow('nothing to snooze');
  expect(() => table.takeNext()).toThrow('No session is waiting');

  table.setRemote('rig', sessions.with(1, far('b', 'permission', 2)));
  expect(table.get('rig/b')).toMatchObject({ attention: 'blocked', snoozedUntil: null });
  const published = [];
  table.subscribe(({ updated }) => published.push(...updated.filter(({ id }) => id === 'rig/a')));
  await clock.advance(3_599_000);
  expect(published).toEqual([]);
  await clock.advance(1000);
  expect(published).toMatchObject([{ attention: 'unread', snoozedUntil: null }]);
  expect([published[0].need.id === before.id, isNews(published[0], clock.now())]).toEqual([false, true]);
  expect(clock.waits()).toEqual([]);
});

test('jumps go down the queue and round again, take a new wait in its turn, and start afresh after a pause', async () => {
  const sessions = [
    far('done', 'finished', 1),
    far('newer', 'permission', 5),
    far('older', 'permission', 4),
    far('busy', null, 1),
  ];
  const { table, clock } = open(sessions);
  const jumps = (count) => Array.from({ length: count }, () => table.takeNext().projectDisplayName);
  expect(jumps(4)).toEqual(['older', 'newer', 'done', 'older']);
  table.setRemote('rig', sessions.with(3, far('busy', 'permission', 9)));
  expect(jumps(3)).toEqual(['busy', 'newer', 'done']);
  await clock.advance(3_600_000);
  expect(jumps(3)).toEqual(['older', 'newer', 'busy']);
});

test('a session that cannot be reached comes after the other blocked ones', () => {
  const away = { ...far('away', 'permission', 1), host: { name: 'rig', reachable: false } };
  expect(open([far('done', 'finished', 1), away, far('near', 'permission', 5)]).order()).toEqual([
    'near',
    'away',
    'done',
  ]);
});

test('a pin leads its group or stands below the queue, a name replaces the title, and a mute is for one session', () => {
  const { table, order } = open([
    far('a', 'finished', 1, { title: 'Own' }),
    far('b', 'finished', 2),
    far('c', null, 1),
    far('d', null, 1),
  ]);
  table.mark(['rig/b', 'rig/d'], { pinned: true });
  expect(order()).toEqual(['b', 'a', 'd', 'c']);
  table.mark(['rig/a'], { name: ' Mine\u001b[2J\n', muted: true });
  expect(describeSessions(table.list().sessions)).toMatch(/a on rig \(Mine \[2J\) \[muted\] .*Reply of a/);
  expect(['rig/a', 'rig/b'].map((id) => isMuted(table.get(id), { mutedProjects: [] }))).toEqual([
    true,
    false,
  ]);
  table.mark(['rig/a'], { name: '' });
  expect(table.get('rig/a')).toMatchObject({ title: 'Own', renamedFrom: null });
});

test('a damaged file is reported and kept aside, until a session in it is deleted', () => {
  const box = sandbox();
  box.write(path.join(box.perchHome, 'marks.json'), '{"version":1,"sessions":[{"id":"rig/a","name":"quok');
  const { table, warnings } = open([far('a', 'finished', 1)], box);
  table.mark(['rig/a'], { pinned: true });
  expect(warnings).toEqual([expect.stringContaining('is damaged')]);
  expect(fs.readdirSync(box.perchHome)).toHaveLength(2);
  table.eraseMarks('rig/a');
  expect(fs.readdirSync(box.perchHome)).toEqual(['marks.json']);
});

test('the tray shows the newest results, with their titles and replies', () => {
  const { table } = open(
    Array.from({ length: 12 }, (_, n) => far(`p${n}`, 'finished', NOW - 20 + n, { title: 'Job' })),
  );
  const labels = trayView(table.list(), false, NOW).menu.map(({ label }) => label);
  expect([...labels.slice(0, 3), labels[11]]).toEqual([
    'Unread',
    '2 earlier',
    'p2 on rig (Job) — Reply of p2 · just now',
    'p11 on rig (Job) — Reply of p11 · just now',
  ]);
});

test('the list groups worktrees under their repository, and holds the place of the row being read', () => {
  const shop = { repository: { name: 'shop', path: '/shop' } };
  const { table } = open([
    far('main', 'finished', 1, shop),
    far('api', 'permission', 1),
    far('fix', 'finished', 2, { ...shop, worktree: 'fix' }),
  ]);
  const outline = (options) =>
    toSections(table.list().sessions, options).flatMap(({ title, rows }) => [
      title,
      ...rows.map(({ id }) => id),
    ]);
  expect(outline({ byRepository: true })).toEqual([
    'api on rig',
    'rig/api',
    'shop on rig',
    'rig/main',
    'rig/fix',
  ]);
  const held = table.get('rig/main');
  table.mark([held.id], { seen: true });
  expect(outline({ held }).slice(2)).toEqual(['Unread', 'rig/main', 'rig/fix']);
  expect(outline({}).slice(2)).toEqual(['Unread', 'rig/fix', 'Idle', 'rig/main']);
  expect(previewText(table.get(held.id), 50)).toBe('Reply of main');
});

test.each([
  ['Done. Shall I commit?', 'Done. Shall I commit?'],
  ['## Fixed\n\n- **one** in `a_b.ts`\n- [two](http://x.test)', 'Fixed one in a_b.ts two'],
  [`${'Long. '.repeat(20)}Use v1.2, e.g. now?`, '… Use v1.2, e.g. now?'],
  [`${'Long. '.repeat(20)}\nTests pass. Commit?`, '… Tests pass. Commit?'],
  [`${'终。'.repeat(30)}要提交吗？`, '… 要提交吗？'],
  ['Why? '.repeat(20) + 'No idea.', `${'Why? '.repeat(5)}Why?…`],
])('the gist of %j', (reply, gist) => {
  expect(replyGist(reply, 30)).toBe(gist);
});

test(
  'perch seen marks with or without a monitor, and deleting a session erases its name',
  { tags: ['release'] },
  async () => {
    const box = sandbox();
    await box.serve();
    const text = `${'A long reply. '.repeat(500)}Shall I commit?`;
    for (const id of ['one', 'two']) {
      const { pid } = box.standIn();
      await box.hook(id, pid, 'UserPromptSubmit', { prompt: 'Go' });
      const message = {
        id,
        role: 'assistant',
        model: 'm',
        stop_reason: 'end_turn',
        content: [{ type: 'text', text }],
      };
      const reply = { type: 'assistant', uuid: id, timestamp: new Date().toISOString(), message };
      appendLines(box, transcriptOf(box, id), userLine('Go'), reply);
      await box.hook(id, pid, 'Stop', { last_assistant_message: text });
    }
    await expect
      .poll(async () => (await box.perch('status')).stdout.split('… Shall I commit?').length)
      .toBe(3);
    expect((await box.perch('seen')).code).toBe(2);
    expect((await box.perch('seen', 'on')).stdout).toBe('Marked 1 session as seen.\n');
    await box.call('sessions.mark', { ids: ['one'], change: { name: 'quokka' } });
    await kill(box.server);
    expect((await box.perch('seen', '--all')).stdout).toBe('Marked 1 session as seen.\n');
    await box.serve();
    expect((await box.call('sessions.list')).counts).toMatchObject({ unread: 0, idle: 2 });
    expect((await box.session('one')).title).toBe('quokka');

    await box.call('history.delete', { id: 'one' });
    expect((await box.exec('grep', ['-rl', 'quokka', box.perchHome])).stdout).toBe('');
    expect(JSON.stringify(await box.session('one'))).not.toMatch(/quokka|long reply/);
  },
);
