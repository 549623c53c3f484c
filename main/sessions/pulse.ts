const SWEEP_MS = 250;
/** Timers stand still while the machine sleeps, so a gap this long on the wall clock means it slept. */
const ASLEEP_MS = 30_000;

interface Duties {
  sweep(): void;
  everySecond(): void;
  everyTenSeconds(): void;

  woke(): void;
}

/** The monitor's one timer. */
export function startPulse(duties: Duties, signal: AbortSignal): void {
  let beats = 0;
  let last = Date.now();
  const timer = setInterval(() => {
    const slept = Date.now() - last > ASLEEP_MS;
    last = Date.now();
    if (slept) return duties.woke();
    const elapsedMs = ++beats * SWEEP_MS;
    duties.sweep();
    if (elapsedMs % 1000 === 0) duties.everySecond();
    if (elapsedMs % 10_000 === 0) duties.everyTenSeconds();
  }, SWEEP_MS);
  signal.addEventListener('abort', () => clearInterval(timer), { once: true });
}
