import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { watchTranscripts } from '../../../main/agents/opencode/changes.ts';
import { sandbox } from '../../support/test-sandbox.ts';
import { createDatabase } from './recordings.ts';

// Only root's readings leave a trace on the log.
test.skipIf(process.geteuid?.() !== 0)('a reading of the database is not taken for a write', async () => {
  const box = sandbox();
  const database = createDatabase(box.home);
  const row = { id: 'ses_1', directory: box.home, title: 'Start', version: '1.19.5', time_created: 1 };
  const write = (time_updated) => database.write({ table: 'session', row: { ...row, time_updated } });
  const seen = [];
  write(1);
  const place = { id: 'opencode:ses_1', home: box.home, cwd: null, file: null };
  box.onClose(watchTranscripts(place, ({ modifiedMs }) => seen.push(modifiedMs)).close);
  await expect.poll(() => seen).toEqual([1]);

  const lastReadMs = () => fs.statSync(`${box.home}/opencode.db-wal`).ctimeMs;
  async function isLeftAlone() {
    const before = lastReadMs();
    await sleep(400);
    return lastReadMs() === before;
  }
  await expect.poll(isLeftAlone, { timeout: 5000 }).toBe(true);
  write(2);
  await expect.poll(() => seen).toEqual([1, 2]);
});
