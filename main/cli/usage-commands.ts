import { type Command, InvalidArgumentError, Option } from 'commander';
import { isDate } from '../../common/local-date.ts';
import { oneLine, plural } from '../../common/text.ts';
import { GROUPINGS, type UsageQuery } from '../../common/usage-requests.ts';
import type { Environment } from '../environment.ts';
import type { Stage } from '../usage/scan.ts';
import type { UsageDatabase } from '../usage/usage-database.ts';

function parseDate(text: string): string {
  const date = text.replace(/^(\d{4})(\d\d)(\d\d)$/, '$1-$2-$3');
  if (!isDate(date)) throw new InvalidArgumentError('Give a date as YYYY-MM-DD.');
  return date;
}

function parseLimit(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

const warn = (message: string) => console.error(`perch: ${oneLine(message, 2000)}`);

/** Reads from the history once it is up to date, with progress and unreadable files on stderr. */
async function fromHistory<Result>(
  environment: Environment,
  stages: Stage[],
  read: (database: UsageDatabase) => Result,
): Promise<Result> {
  const { withFreshHistory } = await import('../usage/fresh-history.ts');
  const { skippedLines } = await import('../usage/indexer.ts');
  const { settingsOrDefaults } = await import('./settings-or-defaults.ts');
  const status = (text: string) => process.stderr.isTTY && process.stderr.write(`\r\x1b[K${text}`);
  return withFreshHistory(
    environment,
    settingsOrDefaults(environment),
    stages,
    (database) => {
      status('');
      const { count, files } = skippedLines(database);
      for (const { path, cause } of files) if (cause) warn(`${path} is left out. ${cause}`);
      if (files.some(({ cause }) => !cause))
        warn(`Skipped ${plural(count, 'unreadable line')}. \`perch doctor\` says where.`);
      return read(database);
    },
    ({ stage, doneBytes, totalBytes }) =>
      status(`Indexing ${stage}: ${Math.floor((100 * doneBytes) / (totalBytes || 1))}%`),
  );
}

export function addUsageCommands(program: Command, environment: Environment): void {
  program
    .command('usage')
    .description('show tokens used, and their API-price equivalent')
    .addOption(new Option('--by <grouping>', 'what a row stands for').choices(GROUPINGS).default('day'))
    .option('--since <date>', 'the first day to count, as YYYY-MM-DD in local time', parseDate)
    .option('--until <date>', 'the last day to count', parseDate)
    .option('--json', "print JSON in ccusage's shape")
    .addOption(new Option('--csv', 'print CSV').conflicts('json'))
    .action(async ({ json, csv, ...query }: UsageQuery & { json?: true; csv?: true }, command: Command) => {
      if (query.since && query.until && query.since > query.until)
        command.error('error: --since is after --until');
      const { usageReport } = await import('../usage/report.ts');
      const report = await fromHistory(environment, ['usage'], (database) =>
        usageReport(database, environment.perchHome, query),
      );
      if (report.prices.problem) warn(report.prices.problem);
      const { reportCsv, reportJson } = await import('../usage/report-formats.ts');
      if (csv) process.stdout.write(reportCsv(report));
      else if (json) console.log(reportJson(report));
      else console.log((await import('../usage/terminal-text.ts')).reportText(report, environment.home));
    });

  program
    .command('search')
    .description('find past and present sessions by what was said in them')
    .argument('<text...>', 'words that one prompt, reply or tool call must all hold')
    .option('--limit <count>', 'how many sessions to show, newest first', parseLimit, 20)
    .option('--json', 'print JSON')
    .action(async (words: string[], { json, limit }: { json?: true; limit: number }) => {
      const { searchHistory } = await import('../usage/search.ts');
      const found = await fromHistory(environment, ['usage', 'text'], (database) =>
        searchHistory(database, words.join(' '), limit),
      );
      if (json) console.log(JSON.stringify(found, null, 2));
      else console.log((await import('../usage/terminal-text.ts')).searchText(found, environment.home));
    });
}
