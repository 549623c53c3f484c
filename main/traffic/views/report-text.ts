import { formatCount, formatModel, formatMoney, formatTokens } from '../../../common/format.ts';
import type { ConversationSummary, Tokens } from '../../../common/replay.ts';
import { oneLine, plural } from '../../../common/text.ts';
import type { Report } from './report.ts';

type Request = Report['requests'][number];

const KINDS = { main: 'Conversation', subagent: 'Subagent', side: 'Side request' };
const MAX_DIFF_LINES = 40;
const MAX_TOOLS = 10;

const tokensLine = ({ input, output, cacheRead, cacheWrite }: Tokens) =>
  `${formatTokens(input)} in, ${formatTokens(output)} out, cache ${formatTokens(cacheRead)} read, ${formatTokens(cacheWrite)} written`;

function diffLines(diff: string): string[] {
  const lines = diff.trimEnd().split('\n');
  const shown = lines.slice(0, MAX_DIFF_LINES).map((line) => `  ${line.charAt(0)}${oneLine(line.slice(1))}`);
  return lines.length > shown.length ? [...shown, `  … ${lines.length - shown.length} more lines`] : shown;
}

function promptLines({ prompts }: Request): string[] {
  const listed = prompts.filter(
    ({ kind, status }) => kind !== 'tool' || status === 'changed' || status === 'removed',
  );
  const newTools = prompts.filter(({ kind, status }) => kind === 'tool' && status === 'new');
  const marks = listed.filter(({ diff }) => !diff).map(({ tag, status }) => `[${tag}] ${status}`);
  if (newTools.length > 0) marks.push(plural(newTools.length, 'new tool'));
  return [
    marks.join(', '),
    ...listed.flatMap(({ tag, previousTag, position, diff }) =>
      diff ? [`[${tag}] changed from [${previousTag}] at ${oneLine(position)}`, ...diffLines(diff)] : [],
    ),
  ];
}

function requestLines(request: Request): string[] {
  const { number, model, tokens, costUsd, asked, answered, error, cacheBreak } = request;
  const facts = [model && formatModel(model), tokens && tokensLine(tokens), tokens && formatMoney(costUsd)];
  const details = [
    `> ${asked}`,
    ...promptLines(request),
    cacheBreak &&
      oneLine(
        `The cache missed ${formatTokens(cacheBreak.missedTokens)} tokens: ${cacheBreak.cause ?? 'cause unknown'}`,
      ),
    answered && `< ${answered}`,
    error && `Failed: ${error}`,
  ];
  return [
    `  #${number} ${oneLine(facts.filter(Boolean).join(' · '))}`,
    ...details.filter(Boolean).map((line) => `     ${line}`),
  ];
}

function heading({ id, kind, title, sessionId, parentId }: ConversationSummary): string {
  const of = parentId ? ` of ${parentId}` : '';
  return `${KINDS[kind]} ${id}${of}: ${title}${sessionId ? ` (session ${oneLine(sessionId).slice(0, 8)})` : ''}`;
}

function totalLines({ summary, costs }: Report): string[] {
  const failed = summary.failed > 0 ? ` (${summary.failed} failed)` : '';
  return [
    `${plural(summary.exchanges, 'request')}${failed} · ${tokensLine(summary.usage)} · ${formatMoney(costs.totalUsd)}`,
    ...costs.byModel.map(
      ({ model, requests, costUsd }) =>
        `  ${oneLine(model)}: ${plural(requests, 'request')}, ${formatMoney(costUsd)}`,
    ),
    ...costs.byTool
      .filter(({ calls }) => calls > 0)
      .slice(0, MAX_TOOLS)
      .map(
        ({ tool, calls, resultTokens, costUsd }) =>
          `  ${oneLine(tool)}: ${plural(calls, 'call')}, about ${formatCount(resultTokens)} tokens of results, ${formatMoney(costUsd)}`,
      ),
  ];
}

/** Everything from the file passes through `oneLine`, so none of it can drive the terminal. */
export function reportText(report: Report): string {
  const lines = new Map(
    report.conversations.map((conversation) => [conversation.id, [heading(conversation)]]),
  );
  for (const request of report.requests)
    lines.get(request.conversationId)?.push(requestLines(request).join('\n'));
  const totals = report.requests.length > 0 ? [totalLines(report)] : [];
  return [...lines.values(), ...totals, ...report.notices.map((notice) => [notice])]
    .map((paragraph) => paragraph.join('\n'))
    .join('\n\n');
}
