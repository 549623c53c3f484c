import { MAX_REPLY_CHARACTERS } from '../../common/replies.ts';
import { sessionName } from '../../common/queue.ts';
import { oneLine } from '../../common/text.ts';
import type { Environment } from '../system/environment.ts';
import { findMonitor } from '../system/monitor-client.ts';
import { standardInput } from '../system/standard-input.ts';
import { findSession } from './find-session.ts';

/** Stops at what is sure to be too long, which the monitor then refuses. PowerShell writes its files in UTF-16. */
async function readInput(): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of standardInput()) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > 4 * MAX_REPLY_CHARACTERS) break;
  }
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes);
}

export async function sendReply(environment: Environment, id: string, words: string[]): Promise<void> {
  const monitor = await findMonitor(environment.perchHome);
  if (!monitor) throw new Error('Perch is not running. Start it, or "perch serve", and send again.');
  const session = findSession(await monitor.call('sessions.list', undefined), id);
  const given = words.join(' ');
  const text = given === '-' ? await readInput() : given;
  const delivery = await monitor.call('replies.send', { id: session.id, text });
  const name = oneLine(sessionName(session));
  console.log(delivery === 'sent' ? `Sent to ${name}.` : `Queued for ${name}, until it is at its prompt.`);
}
