import { checksum } from '../../common/checksum.ts';

/** Small enough for V8 to hold without an allocation. */
export const idChecksum = (messageId: string): number => checksum(messageId) >> 1;

/**
 * Leads from a message id to the sheets that may hold it. It is rebuilt in memory, because an index in
 * SQLite would rewrite most of its pages with every batch. A sheet never gains ids, and its number is never reused.
 */
export class SheetIndex {
  /** The highest sheet number that has been added. */
  last = 0;
  readonly #sheets = new Map<number, number | number[]>();

  add(no: number, checksums: readonly number[]): void {
    for (const each of checksums) {
      const known = this.#sheets.get(each);
      this.#sheets.set(each, known === undefined ? no : [no].concat(known));
    }
    this.last = Math.max(this.last, no);
  }

  sheetsOf(messageIds: readonly string[]): number[] {
    const found = new Set<number | number[] | undefined>();
    for (const id of messageIds) found.add(this.#sheets.get(idChecksum(id)));
    return [...found].flatMap((sheets) => sheets ?? []);
  }
}
