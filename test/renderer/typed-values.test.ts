import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatCommand, parseAmount, parseCommand } from '../../renderer/settings/typed-values.ts';

test('a command keeps quoted spaces and Windows backslashes', () => {
  expect(parseCommand(`"C:\\Program Files\\wt.exe"  --title='my work' -e`)).toEqual([
    'C:\\Program Files\\wt.exe',
    '--title=my work',
    '-e',
  ]);
  expect(parseCommand('')).toEqual([]);
  expect(() => parseCommand('ssh -F "my config')).toThrow('not closed');
});

test('any command reads back as it was shown', () => {
  const words = fc.array(fc.string({ unit: fc.constantFrom('a', ' ', '"', "'", '\\', '$', '项') }));
  fc.assert(
    fc.property(words, (command) => {
      expect(parseCommand(formatCommand(command))).toEqual(command);
    }),
    { seed: 1 },
  );
});

test('an amount is read as meant, or refused', () => {
  expect(['30', '2.5', '.5', '2,50'].map((text) => parseAmount(text))).toEqual([30, 2.5, 0.5, 2.5]);
  expect(parseAmount('0', { zero: true })).toBe(0);
  for (const text of ['', '0', '-1', '1,000', '0x10', '1e3', 'Infinity', 'soon'])
    expect(() => parseAmount(text)).toThrow('Enter a number');
});
