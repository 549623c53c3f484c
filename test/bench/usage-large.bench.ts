import { generateTranscripts } from '../support/generated-transcripts.ts';
import { inSandbox } from './receiver-load.ts';
import { CCUSAGE_NAME, differingCounts, raceCcusage } from './usage-runs.ts';

const raceAt = (megabytes) =>
  inSandbox((box) => {
    generateTranscripts(box.claudeDir, { megabytes });
    return raceCcusage(box, 3);
  });

export async function measure() {
  const small = await raceAt(500);
  const { cold, peer, peakMb } = await raceAt(5000);
  return [
    {
      name: '`perch usage`, 5 GB, cold',
      unit: 'ms',
      value: cold.ms,
      baseline: { name: 'at 500 MB', value: small.cold.ms },
      target: 'linear: at most 10×',
      met: cold.ms <= small.cold.ms * 10,
    },
    {
      name: '`perch usage`, 5 GB, cold, beside ccusage',
      unit: 'ms',
      value: cold.ms,
      baseline: { name: CCUSAGE_NAME, value: peer.ms },
      target: 'at most 1×',
      met: cold.ms <= peer.ms,
    },
    {
      name: 'Daily token counts that differ from ccusage’s, 5 GB',
      unit: '',
      value: differingCounts(cold, peer),
      target: 'none',
      met: differingCounts(cold, peer) === 0,
    },
    {
      name: '`perch usage`, 5 GB, peak memory',
      unit: 'MB',
      value: peakMb,
      target: 'under 400 MB',
      met: peakMb < 400,
    },
  ];
}
