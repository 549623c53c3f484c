import { expect, test } from 'vitest';
import { waitingSessions } from '../../common/queue.ts';
import { describeSessions } from '../../main/cli/status.ts';
import { trayView } from '../../main/desktop/tray-menu.ts';
import { toSections } from '../../renderer/sessions/sections.ts';

const session = (id, attention, stateSince, fields = {}) => ({
  id,
  projectDisplayName: id,
  lifecycle: 'active',
  attention,
  agent: 'claude',
  backgroundShells: [],
  agentState: { label: '' },
  stateSince,
  ...fields,
});

test('the window, the tray, perch status and jumping have one order', () => {
  const ordered = [
    session('blocked-long', 'blocked', 5),
    session('blocked-just', 'blocked', 9),
    session('finished', 'unread', 7),
    session('working-first', 'working', 8, { startedAt: 1 }),
    session('working-later', 'working', 2, { startedAt: 2 }),
    session('wakes-soon', 'sleeping', 4, { wakes: { reason: 'schedule', at: 20 } }),
    session('wakes-later', 'sleeping', 3, { wakes: { reason: 'limit', at: 30 } }),
    session('never-prompted', 'idle', 1),
  ];
  const ids = ordered.map(({ id }) => id);
  const sessions = ordered.toReversed();
  const idsIn = (lines) => lines.flatMap((line) => ids.find((id) => line?.includes(`${id} `)) ?? []);
  const { menu } = trayView({ sessions, resumable: [] }, false, 10);
  expect(toSections(sessions).flatMap((section) => section.sessions)).toEqual(ordered);
  expect(idsIn(menu.map(({ label }) => label))).toEqual(ids);
  expect(idsIn(describeSessions(sessions).split('\n'))).toEqual(ids);
  expect(waitingSessions(sessions)).toEqual(ordered.slice(0, 3));
});
