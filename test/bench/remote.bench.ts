import { once } from 'node:events';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { Sandbox, until } from '../support/sandbox.ts';
import { startFarMachine } from '../support/ssh.ts';
import { hasPackages } from '../support/system-packages.ts';
import { median, percentile } from './statistics.ts';

const SESSIONS = 50;

/** From a hook on the far machine to the push that a window here would get, over OpenSSH on loopback. */
export async function measure() {
  if (!hasPackages('openssh-server', 'openssh-client')) return [];
  const box = new Sandbox();
  try {
    const far = await startFarMachine(box);
    await Promise.all([box.serve(), far.serve()]);
    for (let index = 0; index < SESSIONS; index++)
      await far.hook(`s${index}`, far.standIn().pid, 'UserPromptSubmit');
    await box.call('remotes.add', { host: 'build' });
    await until(async () => (await box.call('sessions.list')).total === SESSIONS);

    const { body } = await box.request('/api/pushes');
    const pushes = body
      .pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream())
      .getReader();
    const [ssh, ...args] = far.sshCommand;
    const echo = box.spawn(ssh, [...args, 'build', 'cat'], { stdio: 'pipe' });
    const changes = [];
    const roundTrips = [];
    for (let round = 0; round < 200; round++) {
      const command = `step-${round}-of-the-build`;
      let start = performance.now();
      await far.hook(`s${round % SESSIONS}`, null, 'PermissionRequest', {
        tool_name: 'Bash',
        tool_input: { command },
      });
      while (!(await pushes.read()).value.data.includes(command));
      changes.push(performance.now() - start);
      await far.hook(`s${round % SESSIONS}`, null, 'PostToolUse', {
        tool_name: 'Bash',
        tool_input: { command },
      });

      start = performance.now();
      echo.stdin.write('.');
      await once(echo.stdout, 'data');
      roundTrips.push(performance.now() - start);
    }
    await pushes.cancel();
    const baseline = { name: 'round trip through ssh', value: median(roundTrips) };
    return [
      ['median', median(changes)],
      ['95th percentile', percentile(changes, 0.95)],
    ].map(([name, value]) => ({
      name: `A remote change shows, ${name}`,
      unit: 'ms',
      value,
      baseline,
      target: '≤ 100 ms + round trip',
      met: value <= 100 + baseline.value,
    }));
  } finally {
    await box.close();
  }
}
