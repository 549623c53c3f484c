import { expect, test } from 'vitest';
import { fileName } from '../../common/file-name.ts';
import { callSubject } from '../../main/traffic/anthropic/tools.ts';

test.each([
  ['/srv/shop', 'shop'],
  ['/srv/shop/', 'shop'],
  ['/srv/a\\b', 'a\\b'],
  ['C:\\code\\shop\\', 'shop'],
  ['C:/code/shop', 'shop'],
  ['\\\\host\\share\\cart.ts', 'cart.ts'],
  ['src/cart.ts', 'cart.ts'],
  ['/', '/'],
  ['', ''],
])('the last name in %j is %j', (path, name) => expect(fileName(path)).toBe(name));

test('a call names a Linux file whose name has a backslash in full', () => {
  expect(callSubject({ file_path: '/srv/a\\b.ts' })).toBe('a\\b.ts');
});
