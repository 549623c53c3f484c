import { fileName } from '../../../common/file-name.ts';
import type { Difference } from '../../../common/replay-comparison.ts';
import type { Analysis, TrackedTurn } from '../analysis/analyse.ts';
import { partName } from '../analysis/part-costs.ts';
import type { Part } from '../analysis/parts.ts';
import { listSettings } from '../analysis/settings.ts';
import { areAlike, comparableText, withoutNoise } from './comparable.ts';
import { matchByKeys, matchInOrder, type Pair } from './match.ts';

/** A request, and the parts of its messages that are to be compared. */
export interface Side {
  analysis: Analysis;
  turn: TrackedTurn;
  parts: Part[];
}

/** A difference whose diff has not been worked out. Null stands for a text that is not there. */
export interface Finding extends Pick<Difference, 'section' | 'name'> {
  before: string | null;
  after: string | null;
}

const MESSAGE_NAMES = new Map([
  ['Prompts', 'Prompt'],
  ['Earlier replies', 'Reply'],
  ['Earlier thinking', 'Thinking'],
  ['Other reminders', 'Reminder'],
  ['System messages', 'System message'],
]);

function describePart(part: Part, analysis: Analysis): string {
  if (part.section === 'tools') return part.tool ?? part.name;
  if (part.kind === 'results') return `Result: ${partName(part, analysis)}`;
  return part.tool ? `Call: ${part.name}` : (MESSAGE_NAMES.get(part.name) ?? part.name);
}

function settingFindings(a: TrackedTurn, b: TrackedTurn): Finding[] {
  const [before, after] = [listSettings(a), listSettings(b)];
  const read = (settings: Map<string, string>, name: string) => {
    const value = settings.get(name);
    return value === undefined ? null : withoutNoise(value);
  };
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => before.get(name) !== after.get(name))
    .map((name): Finding => ({
      section: 'settings',
      name,
      before: read(before, name),
      after: read(after, name),
    }))
    .filter((finding) => finding.before !== finding.after);
}

/** The same tools in another order are another prompt to the cache. */
function toolOrderFindings(pairs: Pair<Part>[], inB: Part[]): Finding[] {
  const common = pairs.flatMap(([a, b]) => (a && b ? b : []));
  const isCommon = new Set(common);
  const names = (tools: Part[]) => tools.map(({ tool }) => tool).join('\n');
  const [before, after] = [names(common), names(inB.filter((tool) => isCommon.has(tool)))];
  return before === after ? [] : [{ section: 'tools', name: 'Order of the tools', before, after }];
}

/** An instruction file is the same one in another folder. Reminders that Perch cannot name pair last, in their order. */
const REMINDER_KEYS = [
  comparableText,
  ({ subject }: Part) => withoutNoise(subject ?? ''),
  ({ isInstructions, name }: Part) => (isInstructions ? fileName(name) : name),
];

const messageKind = ({ kind, tool, name }: Part) => (kind === 'results' ? kind : tool ? 'call' : name);

/** Thinking that the API does not show has nothing to compare. */
const isShown = (part: Part) => part.kind !== 'thinking' || comparableText(part) !== '';

/** What differs between two requests, in the order of the prompt. */
export function findDifferences(a: Side, b: Side): Finding[] {
  if (!a.turn.exchange.body || !b.turn.exchange.body) return [];
  const both = (pick: (side: Side) => Part[]) => [pick(a), pick(b)] as const;
  const inSection = (wanted: Part['section']) =>
    both(({ parts }) => parts.filter((part) => part.section === wanted && isShown(part)));
  const tools = both(({ turn }) => turn.request.tools.map(({ part }) => part));
  const toolPairs = matchByKeys(...tools, [({ subject }) => subject]);
  const pairs = [
    ...toolPairs,
    ...matchInOrder(...both(({ turn }) => turn.request.system.map(({ part }) => part)), areAlike),
    ...matchByKeys(...inSection('reminders'), REMINDER_KEYS),
    ...matchInOrder(...inSection('messages'), areAlike, (restA, restB) =>
      matchByKeys(restA, restB, [messageKind]),
    ),
  ];
  const findings = pairs.flatMap(([inA, inB]): Finding | [] => {
    const part = inB ?? inA;
    if (!part || (inA && inB && areAlike(inA, inB))) return [];
    return {
      section: part.section,
      name: describePart(part, (inB ? b : a).analysis),
      before: inA ? comparableText(inA) : null,
      after: inB ? comparableText(inB) : null,
    };
  });
  return [...settingFindings(a.turn, b.turn), ...toolOrderFindings(toolPairs, tools[1]), ...findings];
}
