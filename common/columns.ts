import stringWidth from 'string-width';

/** Rows as lines of a terminal, in which some characters take two cells. An empty column is left out. */
export function inColumns(rows: readonly string[][], { rightFrom = Infinity } = {}): string[] {
  const widths: number[] = [];
  for (const cells of rows)
    cells.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell))));
  function aligned(cell: string, column: number) {
    const width = widths[column];
    if (!width) return [];
    const room = ' '.repeat(width - stringWidth(cell));
    return column < rightFrom ? cell + room : room + cell;
  }
  return rows.map((cells) => cells.flatMap(aligned).join('  ').trimEnd());
}
