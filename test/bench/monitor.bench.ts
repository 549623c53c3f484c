import { setTimeout as sleep } from 'node:timers/promises';
import { kill } from '../support/sandbox.ts';
import { onEvents } from '../support/streams.ts';
import { addSessions, BARE, cpuMs, eventAt, flood, inSandbox } from './receiver-load.ts';
import { median, percentile } from './statistics.ts';

const BASELINE = 'bare Koa + zod';

/** Runs `work` on Perch and on the bare receiver, each given that many sessions. */
function beside(count, status, work) {
  return inSandbox((perch) =>
    inSandbox(async (bare) => {
      const sessions = addSessions(perch, count, status);
      await perch.serve();
      await bare.serve({ cli: BARE });
      return work(perch, bare, sessions);
    }),
  );
}

async function arrivals(box) {
  const waiting = new Map();
  await onEvents(box, '/api/live/stream', (_, data) =>
    waiting.get(data.sessionId ?? data.session?.lastUserMessage)?.(performance.now()),
  );
  return (key) => new Promise((resolve) => waiting.set(key, resolve));
}

async function latency(perch, bare, sessions) {
  const sides = await Promise.all(
    [perch, bare].map(async (box) => ({ box, arrival: await arrivals(box), times: [] })),
  );
  for (let round = 0; round < 1100; round++) {
    const { id, pid } = sessions[round % sessions.length];
    for (const { box, arrival, times } of sides) {
      const [seen, sent] = [arrival(`Prompt ${round}`), performance.now()];
      await box.hook(id, pid, 'UserPromptSubmit', { prompt: `Prompt ${round}` });
      if (round >= 100) times.push((await seen) - sent);
      await sleep(3);
    }
  }
  const [value, baseline] = sides.map(({ times }) => percentile(times, 0.99));

  const noticed = [];
  const reaped = [];
  for (const [index, { id, child }] of sessions.slice(0, 40).entries()) {
    await sleep((index * 37) % 200);
    const [seen, killed] = [sides[0].arrival(id), performance.now()];
    await kill(child);
    reaped.push(performance.now() - killed);
    noticed.push((await seen) - killed);
  }
  const worst = Math.max(...noticed);
  return [
    {
      name: 'Hook to stream, p99, 100 sessions',
      unit: 'ms',
      value,
      baseline: { name: BASELINE, value: baseline },
      target: 'under 25 ms',
      met: value < 25,
    },
    {
      name: 'Killed process noticed, worst of 40',
      unit: 'ms',
      value: worst,
      baseline: { name: 'by its parent', value: Math.max(...reaped) },
      target: 'within 300 ms',
      met: worst <= 300,
    },
  ];
}

async function throughput(perch, bare, sessions) {
  const sides = [perch, bare].map((box) => ({ port: box.address.port, sent: 0, rates: [] }));
  for (let round = 0; round < 23; round++) {
    for (const side of sides) {
      const started = performance.now();
      const answered = await flood(side.port, () => {
        const session = sessions[side.sent % sessions.length];
        return (
          performance.now() - started < 2000 && {
            pid: session.pid,
            payload: eventAt(session, Math.floor(side.sent++ / sessions.length)),
          }
        );
      });
      if (round >= 2) side.rates.push((answered * 1000) / (performance.now() - started));
      // Perch's trailing writes must not count against the baseline.
      await sleep(side === sides[0] ? 1100 : 0);
    }
  }
  const [value, baseline] = sides.map(({ rates }) => median(rates));
  return {
    name: 'Receiver throughput, 100 sessions',
    unit: 'events/s',
    value,
    baseline: { name: BASELINE, value: baseline },
    target: 'ratio at least 0.6',
    met: value / baseline >= 0.6,
  };
}

async function idle(perch, bare) {
  // Indexing and its worker are over by then.
  await sleep(35_000);
  const used = () => [perch, bare].map((box) => cpuMs(box.server.pid));
  const before = used();
  await sleep(60_000);
  const [value, baseline] = used().map((after, index) => (after - before[index]) / 600);
  return {
    name: 'Idle CPU of perch serve, 50 sessions',
    unit: '% of a core',
    value,
    baseline: { name: BASELINE, value: baseline },
    target: 'under 0.5%',
    met: value < 0.5,
  };
}

export async function measure() {
  return [
    ...(await beside(100, 'busy', latency)),
    await beside(100, 'busy', throughput),
    await beside(50, 'idle', idle),
  ];
}
