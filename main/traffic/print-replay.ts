import path from 'node:path';
import { shellQuote } from '../../common/shell.ts';
import { isTranscript } from '../../common/replay.ts';
import type { Environment } from '../environment.ts';
import { readPrices } from '../usage/prices-file.ts';
import { analyse } from './analysis/analyse.ts';
import { HarReader } from './har/har-reader.ts';
import { reportText } from './views/report-text.ts';
import { reportOf } from './views/report.ts';

export async function printReplay(
  { perchHome }: Environment,
  file: string,
  options: { json?: true; save?: true },
): Promise<void> {
  if (isTranscript(file))
    throw new Error(
      `${file} is a transcript, not a HAR. To read it, run: perch --replay ${shellQuote(file)}`,
    );
  const { prices, problem } = readPrices(perchHome);
  if (problem) console.error(problem);
  const recording = await new HarReader(file).read();
  const analysis = analyse(recording, prices);
  const report = reportOf(analysis);
  for (const { entry, reason } of report.source.problems) console.error(`Entry ${entry}: ${reason}.`);
  if (options.json) for (const notice of report.notices) console.error(notice);
  if (options.save) {
    const { keep } = await import('./keep.ts');
    console.error(await keep(perchHome, path.basename(file), recording, analysis));
  }
  const text = options.json ? JSON.stringify(report, null, 2) : reportText(report);
  await new Promise((resolve) => process.stdout.write(`${text}\n`, resolve));
}
