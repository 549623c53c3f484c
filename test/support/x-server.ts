import { once } from 'node:events';
import { kill, until } from './sandbox.ts';

export const X_PACKAGES = ['xvfb', 'openbox', 'wmctrl', 'xdotool', 'x11-utils'];

/** Gives the sandbox an X server and a window manager of its own. */
export async function startXServer(box, size = '1280x800') {
  const args = ['-displayfd', '1', '-noreset', '-nolisten', 'tcp', '-screen', '0', `${size}x24`];
  const server = box.spawn('Xvfb', args, { stdio: ['ignore', 'pipe', 'ignore'] });
  // Unlike SIGKILL, this lets it remove its socket.
  box.onClose(() => kill(server, 'SIGTERM'));
  const [display] = await once(server.stdout, 'data');
  box.env.DISPLAY = `:${String(display).trim()}`;
  // Openbox announces itself before it is ready to take windows, and runs its start-up command after.
  box.spawn('openbox', ['--startup', 'touch openbox-ready']);
  await until(async () => (await box.exec('test', ['-e', 'openbox-ready'])).code === 0);
}
