import fs from 'node:fs';
import { CLI } from '../support/sandbox.ts';
import { CCUSAGE } from '../support/transcripts.ts';
import { median } from './statistics.ts';

export const CCUSAGE_NAME = 'ccusage 20.0.24';

async function timed(box, args) {
  const start = performance.now();
  const { code, stdout, stderr } = await box.exec(process.execPath, args, { timeout: 600_000 });
  const ms = performance.now() - start;
  if (code !== 0) throw new Error(stderr);
  return { ms, stderr, ...JSON.parse(stdout) };
}

/** Runs `perch usage` with no history, again with it, and ccusage, in turn. Times are medians. */
export async function raceCcusage(box, rounds) {
  const usage = [CLI, 'usage', '--json'];
  const forget = () => fs.rmSync(box.perchHome, { recursive: true, force: true });
  const runs = [];
  for (let round = 0; round < rounds; round++) {
    forget();
    runs.push({
      cold: await timed(box, usage),
      warm: await timed(box, usage),
      peer: await timed(box, CCUSAGE),
    });
  }
  forget();
  const meter = box.write(
    'peak.cjs',
    "process.on('exit', () => console.error(process.resourceUsage().maxRSS));",
  );
  const { stderr } = await timed(box, ['--require', meter, ...usage]);
  const [cold, warm, peer] = ['cold', 'warm', 'peer'].map((side) => ({
    ...runs[0][side],
    ms: median(runs.map((run) => run[side].ms)),
  }));
  return { cold, warm, peer, peakMb: (Number(stderr.trim().split('\n').at(-1)) * 1024) / 1e6 };
}

/** How many of the daily token counts are not ccusage's. */
export function differingCounts(ours, theirs) {
  const kinds = ['inputTokens', 'outputTokens', 'cacheCreationTokens', 'cacheReadTokens'];
  const dates = new Set([...ours.daily, ...theirs.daily].map(({ date }) => date));
  const count = ({ daily }, date, kind) => daily.find((day) => day.date === date)?.[kind];
  return [...dates].flatMap((date) =>
    kinds.filter((kind) => count(ours, date, kind) !== count(theirs, date, kind)),
  ).length;
}
