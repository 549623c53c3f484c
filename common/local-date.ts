export const DAY_MS = 24 * 3_600_000;

const two = (number: number) => String(number).padStart(2, '0');

/** YYYY-MM-DD in the local time zone. */
export function localDate(date: Date): string {
  return `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())}`;
}

/** When a local date begins, or the one that many days later. */
export function startOfDay(date: string, daysLater = 0): Date {
  const [year = NaN, month = NaN, day = NaN] = date.split('-').map(Number);
  return new Date(year, month - 1, day + daysLater);
}

export const isDate = (text: string): boolean => /^\d{4}-/.test(text) && localDate(startOfDay(text)) === text;
