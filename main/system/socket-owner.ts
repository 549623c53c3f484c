import { readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { endianness } from 'node:os';
import type { Environment } from './environment.ts';
import { run } from './programs.ts';

const hex = (number: number) => number.toString(16).toUpperCase().padStart(4, '0');

/** /proc prints each 32 bits of an address as one number. An IPv6 table ends a mapped address the same way. */
function procAddress(address: string, port: number): string {
  const bytes = Buffer.from(address.split('.').map(Number));
  return `${(endianness() === 'LE' ? bytes.swap32() : bytes).toString('hex').toUpperCase()}:${hex(port)}`;
}

/** A table is slow to read. One under way may be older than a connection, so those who ask during it share the next. */
function tableReader(name: string): () => Promise<string> {
  let running = Promise.resolve('');
  let next: Promise<string> | null = null;
  function read() {
    next = null;
    return (running = readFile(`/proc/net/${name}`, 'latin1').catch(() => ''));
  }
  return () => (next ??= running.then(read));
}

const TABLES = [
  { read: tableReader('tcp'), mapped: '' },
  { read: tableReader('tcp6'), mapped: '0{16}(?:FFFF0000|0000FFFF)' },
];

/**
 * Whether the other end of a loopback connection belongs to this user. False where the system cannot tell:
 * on Windows, and once that end is closed.
 */
export async function isOwnConnection(environment: Environment, socket: Socket): Promise<boolean> {
  const { localAddress, localPort, remoteAddress, remotePort } = socket;
  const uid = process.geteuid?.();
  if (!localAddress || !localPort || !remoteAddress || !remotePort || uid === undefined) return false;

  if (environment.platform !== 'linux') {
    const command = ['lsof', '-nP', '-a', '-u', String(uid), `-iTCP:${remotePort}`, '-Fn'];
    const names = await run(environment, command).catch(() => '');
    return names.split('\n').includes(`n${remoteAddress}:${remotePort}->${localAddress}:${localPort}`);
  }
  const [from, to] = [procAddress(remoteAddress, remotePort), procAddress(localAddress, localPort)];
  for (const { read, mapped } of TABLES) {
    const row = new RegExp(`: ${mapped}${from} ${mapped}${to}(?: +\\S+){4} +(\\d+) +\\S+ +(\\d+)`);
    const [, owner, inode] = row.exec(await read()) ?? [];
    // A socket that its process has closed is listed as root's, with no inode.
    if (owner !== undefined) return Number(owner) === uid && inode !== '0';
  }
  return false;
}
