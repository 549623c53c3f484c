import fs from 'node:fs';
import { expect, test } from 'vitest';
import { Settings } from '../../common/settings.ts';

test('the manual lists exactly the settings that exist', () => {
  const { notify, webhook, ...rest } = Settings.parse({
    webhook: { url: 'https://example.com', format: 'json' },
  });
  const within = (name, object) => Object.keys(object).map((key) => `${name}.${key}`);
  const keys = [...Object.keys(rest), ...within('notify', notify), 'webhook', ...within('webhook', webhook)];
  const listed = [...fs.readFileSync('docs/settings.md', 'utf8').matchAll(/^\| `([\w.]+)`/gm)].map(
    (match) => match[1],
  );
  expect(listed.toSorted()).toEqual(keys.toSorted());
});
