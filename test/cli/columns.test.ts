import { expect, test } from 'vitest';
import { inColumns } from '../../common/columns.ts';

test('columns line up by the cells that text takes in a terminal', () => {
  const rows = [
    ['数据库', '', '1'],
    ['cafe\u0301', '', '22'],
    ['🐦', '', '333'],
  ];
  expect(inColumns(rows, { rightFrom: 1 })).toEqual(['数据库    1', 'cafe\u0301     22', '🐦      333']);
});
