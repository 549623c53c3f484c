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
  const { prices, problem } = readPrices(perchHome);
  if (problem) console.error(problem);
  const analysis = analyse(await new HarReader(file).read(), prices);
  const report = reportOf(analysis);
  for (const { entry, reason } of report.source.problems) console.error(`Entry ${entry}: ${reason}.`);
  if (options.json) for (const notice of report.notices) console.error(notice);
  console.log(options.json ? JSON.stringify(report, null, 2) : reportText(report));
}
