import { expect, test } from 'vitest';
import { formatModel, formatMoney, formatPath, formatTime, formatTokens } from '../../common/format.ts';

test('money that is unknown or tiny never reads as nothing', () => {
  expect([null, 0, 0.0004, 0.005, 1204.5].map(formatMoney)).toEqual([
    'unpriced',
    '$0.00',
    '<$0.01',
    '$0.01',
    '$1,204.50',
  ]);
});

test('tokens keep three figures', () => {
  expect([0, 950, 12_449, 999_999, 1_250_000].map(formatTokens)).toEqual([
    '0',
    '950',
    '12.4K',
    '1M',
    '1.25M',
  ]);
});

test('only the home folder itself becomes a tilde', () => {
  expect(formatPath('/home/al/shop', '/home/al')).toBe('~/shop');
  expect(formatPath('/home/al', '/home/al')).toBe('~');
  expect(formatPath('/home/alice/shop', '/home/al')).toBe('/home/alice/shop');
  expect(formatPath('C:\\Users\\al\\shop', 'C:\\Users\\al')).toBe('~\\shop');
});

test('a model of an unknown shape keeps its name', () => {
  const models = [
    'claude-sonnet-4-5-20250929',
    'claude-opus-4-20250514',
    'claude-opus-5',
    'claude-3-5-haiku',
    'glm-4',
  ];
  expect(models.map(formatModel)).toEqual(['Sonnet 4.5', 'Opus 4', 'Opus 5', 'claude-3-5-haiku', 'glm-4']);
});

test('a time names its day unless it is today, and its year unless it is this one', () => {
  const at = (year, day) => new Date(year, 5, day, 9, 5).getTime() / 1000;
  const now = at(2026, 20);
  expect(formatTime(now, now)).not.toContain('20');
  expect(formatTime(at(2026, 17), now)).toContain('17');
  expect(formatTime(at(2026, 17), now)).not.toContain('2026');
  expect(formatTime(at(2025, 20), now)).toContain('2025');
});
