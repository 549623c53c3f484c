import { Sandbox } from '../support/sandbox.ts';
import { hasPackages } from '../support/system-packages.ts';
import { tmuxIn } from '../support/terminals.ts';
import { startXServer, X_PACKAGES } from '../support/x-server.ts';
import { median } from './statistics.ts';

const SESSIONS = 15;
const TARGET_MS = 150;

/** Jumps between panes of different tmux sessions, shown in an xterm that is behind another. */
export async function measure() {
  if (!hasPackages('tmux', 'xterm', ...X_PACKAGES)) return [];
  const box = new Sandbox();
  try {
    await startXServer(box);
    const tmux = tmuxIn(box);
    await box.serve();
    const pids = [];
    for (let index = 0; index < SESSIONS; index++) {
      pids.push(await tmux.start('new-session', '-s', `s${index}`));
      await box.hook(`s${index}`, pids[index], 'Stop');
    }
    await tmux.attach('s1', ['xterm', '-T', 'viewer', '-e']);
    box.spawn('xterm', ['-T', 'cover', '-e', 'sleep', '3600']);

    const ways = {
      request: (id) => box.call('sessions.jump', { id }),
      command: (id) => box.perch('jump', id),
      byHand: (id) => tmux('switch-client', '-t', id).then(() => box.exec('wmctrl', ['-a', 'viewer'])),
    };
    const times = { request: [], command: [], byHand: [], node: [] };
    const time = async (name, action) => {
      const start = performance.now();
      await action();
      times[name].push(performance.now() - start);
    };
    let turn = 0;
    for (let round = 0; round < 30; round++) {
      for (const [name, jumpTo] of Object.entries(ways)) {
        const index = turn++ % SESSIONS;
        await box.exec('xdotool', [
          'search',
          '--sync',
          '--onlyvisible',
          '--name',
          'cover',
          'windowactivate',
          '--sync',
        ]);
        await time(name, () => jumpTo(`s${index}`));
        if ((await tmux.shown())[0] !== pids[index]) throw new Error(`The ${name} did not reach its pane.`);
      }
      await time('node', () => box.exec(process.execPath, ['-e', '0']));
    }
    const row = (name, values, baseline) => ({
      name,
      unit: 'ms',
      value: median(values),
      baseline,
      target: `≤ ${TARGET_MS} ms`,
      met: median(values) <= TARGET_MS,
    });
    return [
      row('Jump in tmux, from a click', times.request, {
        name: 'tmux and wmctrl by hand',
        value: median(times.byHand),
      }),
      row('Jump in tmux, with `perch jump`', times.command, {
        name: 'starting Node',
        value: median(times.node),
      }),
    ];
  } finally {
    await box.close();
  }
}
