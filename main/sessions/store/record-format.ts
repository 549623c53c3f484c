import * as z from 'zod';
import { AgentState, Ask, Lifecycle, Need, Terminal } from '../../../common/session.ts';
import { BARE_AGENT } from '../../../common/session-id.ts';
import type { Activity } from '../../core/activity.ts';
import { NO_OUTLOOK } from '../../core/outlook.ts';
import type { SessionRecord } from '../../core/record.ts';

// A session as the journal, the snapshot and sessions.db spell it. These names are released and never change,
// whatever the model calls them, and a new field needs a default. Times are epoch milliseconds.

const text = z.string().nullable();
const time = z.number();

const Dialog = z.object({
  label: z.string(),
  ask: Ask.nullable(),
  state: z.enum(['needs_permission', 'awaiting_input', 'awaiting_approval']),
});

const Outlook = z.object({
  limit: z.object({ window: text, resetsAt: time.nullable(), at: time }).nullable(),
  autoContinue: z.object({ on: z.boolean(), at: time }).nullable(),
  schedule: z.object({ nextAt: time.nullable(), prompts: z.array(z.number()), at: time }).nullable(),
  tick: z.object({ on: z.boolean(), at: time }).nullable(),
  shells: z.object({ running: z.array(z.object({ label: z.string() })), at: time }).nullable(),
  team: z.object({ working: z.array(z.string()), at: time }).nullable(),
});

const Trail = z.object({
  floor: time,
  workAt: time,
  prompts: z.array(z.object({ id: z.string(), at: time })),
  end: z
    .object({
      outcome: z.enum(['finished', 'interrupted', 'error', 'refused']),
      since: time,
      at: time,
      promptId: text,
      text,
    })
    .nullable(),
  calls: z.array(
    z.object({
      id: z.string(),
      agent: text,
      key: text,
      at: time,
      label: z.string(),
      delegates: z.boolean(),
      started: z.boolean(),
      dialog: Dialog.nullable(),
    }),
  ),
  endedCalls: z.array(z.string()),
  lastEndedCall: z.object({ key: text, at: time }).nullable(),
  asks: z.array(
    z.object({ id: z.string().optional(), agent: text, key: text, callId: text, at: time, dialog: Dialog }),
  ),
  agents: z.array(z.object({ id: z.string(), label: text, background: z.boolean(), at: time })),
  endedAgents: z.array(z.object({ id: z.string(), at: time })),
  compactingAt: time,
  compactedAt: time,
  outlook: Outlook.default(NO_OUTLOOK),
});

const Listing = z.object({
  status: z.enum(['idle', 'busy', 'waiting']),
  waitingFor: z.enum(['permission', 'input', 'menu']).nullable(),
  hasShells: z.boolean().optional(),
  since: time,
});

const BoundProcess = z.object({
  pid: z.number(),
  start: text,
  boundAt: time,
  foreign: z.boolean(),
  stopped: z.boolean(),
  shared: z.boolean().default(false),
  viewer: z.object({ pid: z.number(), start: text }).nullish(),
  memo: z.string().optional(),
  file: z.enum(['never', 'present', 'removed']),
  listing: Listing.nullable(),
});

const EndCause = z.enum([
  'quit',
  'stopped',
  'replaced',
  'terminated',
  'exited',
  'left',
  'silence',
  'dismissed',
  'dropped',
  'evicted',
]);

const StoredFields = z.object({
  id: z.string().min(1),
  revision: z.number(),
  lifecycle: Lifecycle,
  recoveredAt: text,
  cwd: text,
  claudeDir: text,
  transcriptPath: text,
  // The first release stored an object, without which the transcript's end is simply read again.
  cursor: text.catch(null),
  agent: z.string().default(BARE_AGENT),
  launch: z
    .object({ args: z.array(z.string()), variables: z.record(z.string(), z.string()), doubt: text })
    .nullable()
    .default(null),
  confirmed: z.boolean().default(true),
  erasedAt: time.nullable().default(null),
  scripted: z.boolean(),
  prompted: z.boolean(),
  heardHooks: z.boolean(),
  title: text,
  titleIsCustom: z.boolean(),
  gitBranch: text,
  model: text,
  contextWindowSize: z.number().nullable(),
  permissionMode: text.default(null),
  bypassesPermissions: z.boolean().default(false),
  leadId: text.default(null),
  askedLeadAt: time.nullable().default(null),
  hidden: z.boolean().default(false),
  continuedAs: text.default(null),
  cutOffAt: time.nullable().default(null),
  prompt: z.object({ text: z.string(), at: time }).nullable(),
  terminal: Terminal.nullable(),
  startedAt: time.nullable(),
  lastActivityAt: time,
  stuck: z.boolean(),
  stoppingAt: time.nullable(),
  processes: z.array(BoundProcess),
  departed: z.array(z.object({ pid: z.number(), start: text, at: time, saidSo: z.boolean() })),
  trail: Trail,
  restored: z.object({ agentState: AgentState, at: time }).nullable(),
  ended: z
    .object({
      cause: EndCause,
      at: time,
      noticedAt: time,
      pid: z.number().nullable(),
      lastLabel: z.string(),
      mayBeShutdown: z.boolean().default(false),
      wasInBackground: z.boolean().optional(),
    })
    .nullable(),
  shown: z.object({
    state: AgentState.shape.state,
    label: z.string(),
    since: time,
    need: Need.nullable(),
    ask: z.object({ key: text, callId: text, waitingSince: time.nullable() }).nullable(),
  }),
  announced: z.object({ needId: z.string(), at: time }).nullable(),
});

/** Reads a stored session into the model. */
export const StoredRecord = StoredFields.transform(
  ({
    claudeDir,
    processes,
    departed,
    shown,
    trail: { floor, asks, ...activity },
    ...same
  }): SessionRecord => ({
    ...same,
    home: claudeDir,
    processes: processes.map(({ file, listing, ...process }) => ({
      ...process,
      entry: file,
      reportedStatus: listing,
    })),
    formerProcesses: departed.map(({ saidSo, ...process }) => ({ ...process, reportedExit: saidSo })),
    activity: {
      ...activity,
      ignoreBeforeMs: floor,
      approvals: asks.map((ask, index) => ({ ...ask, id: ask.id ?? `${ask.at}:${index}` })),
      decisions: [],
    },
    lastState: shown,
  }),
);

/** A whole session, or the part of one that has changed. */
export type RecordPart = Partial<Omit<SessionRecord, 'activity'>> & { activity?: Partial<Activity> };

/** A whole ask may hold a credential. */
const withoutWhole = <Item extends { dialog: object | null }>(item: Item) =>
  item.dialog ? { ...item, dialog: { ...item.dialog, whole: undefined } } : item;

const storedActivity = ({ ignoreBeforeMs, calls, approvals, ...same }: Partial<Activity>) => ({
  calls: calls?.map(withoutWhole),
  asks: approvals?.map(withoutWhole),
  floor: ignoreBeforeMs,
  ...same,
  decisions: undefined,
});

/** Spells a session, or a part of one, for `JSON.stringify`, which leaves out what is undefined. */
export function toStored({ home, processes, formerProcesses, activity, lastState, ...same }: RecordPart) {
  return {
    claudeDir: home,
    processes: processes?.map(({ entry, reportedStatus, ...process }) => ({
      ...process,
      file: entry,
      listing: reportedStatus,
    })),
    departed: formerProcesses?.map(({ reportedExit, ...process }) => ({ ...process, saidSo: reportedExit })),
    trail: activity && storedActivity(activity),
    shown: lastState,
    ...same,
  };
}
