import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { holdFolder } from '../../main/system/lock.ts';
import { readServerFile } from '../../main/system/server-file.ts';
import { sandbox } from '../support/test-sandbox.ts';

const ADDRESS = { port: 1234, token: 'made-up', pid: process.pid };

function held() {
  const { perchHome } = sandbox();
  const folder = holdFolder(perchHome, { warn() {}, onTaken() {} });
  onTestFinished(folder.release);
  folder.publish(ADDRESS);
  folder.check();
  return { perchHome, folder };
}

test('the address is back at the first check after the folder was removed', () => {
  const { perchHome, folder } = held();
  fs.rmSync(perchHome, { recursive: true });
  folder.check();
  expect(readServerFile(perchHome)).toEqual(ADDRESS);
});

test('an address that was removed alone is back within five checks', () => {
  const { perchHome, folder } = held();
  fs.rmSync(path.join(perchHome, 'server.json'));
  for (let count = 0; count < 5; count++) folder.check();
  expect(readServerFile(perchHome)).toEqual(ADDRESS);
});
