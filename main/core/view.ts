import { fileName } from '../../common/file-name.ts';
import { NO_ANNOTATIONS } from '../../common/annotations.ts';
import { countAttention, judgeAttention, wakeLabel } from '../../common/attention.ts';
import { NO_MARKS } from '../../common/marks.ts';
import { NO_SUMMARY } from '../../common/summary.ts';
import type { Session, SessionLists } from '../../common/session.ts';
import { oneLine } from '../../common/text.ts';
import { BARE_AGENT } from '../../common/session-id.ts';
import { currentLimit, LATE_MS } from './activity.ts';
import { shownIn } from './processes.ts';
import { isSuspended, leadingStatus, readState } from './state.ts';
import type { SessionRecord } from './record.ts';

const seconds = (ms: number) => Math.floor(ms / 1000);

/** The end of a turn lists the commands. A reported status that is newer says whether any still runs. */
function backgroundShells(record: SessionRecord): string[] {
  const { shells } = record.activity.outlook;
  const status = leadingStatus(record);
  const commands = shells?.running.map(({ label }) => label) ?? [];
  if (status?.hasShells) return commands.length > 0 ? commands : ['A command'];
  return shells && (status?.since ?? 0) < shells.at + LATE_MS ? commands : [];
}

/** A teammate answers to its lead, which tells the user when the team is done. */
function needToTell({ scripted, leadId, lastState: { need } }: SessionRecord): Session['need'] {
  return scripted || (leadId !== null && (need?.kind === 'finished' || need?.kind === 'ended')) ? null : need;
}

/** The state knows a reply first, but only the history has the end of a long one. */
function lastReply({ context }: Session['agentState'], kept: string | null): string | null {
  if (context?.kind !== 'reply') return kept;
  return context.text.endsWith('…') && kept?.startsWith(context.text.slice(0, 200)) ? kept : context.text;
}

export type Checkout = Pick<Session, 'repository' | 'worktree'>;
const NO_CHECKOUT: Checkout = { repository: null, worktree: null };

/** A record as the contract shows it, joined with what the history says of the session and with its repository. */
export function toSession(record: SessionRecord, summary = NO_SUMMARY, checkout = NO_CHECKOUT): Session {
  const { agentState, wakes = null } = readState(record);
  const { cwd, ended, processes } = record;
  const holder = processes.findLast(({ foreign }) => !foreign);
  const working = agentState.group === 'autonomous';
  const status = ended ? 'done' : working ? 'working' : 'paused';
  const need = needToTell(record);
  const attention = judgeAttention({ status, agentState, need, wakes, scripted: record.scripted });
  const sleep = attention === 'sleeping' ? wakes : null;
  const stateSince = seconds(record.lastState.since);
  const limit = currentLimit(record.activity);
  return {
    id: record.id,
    agent: record.agent,
    pid: (holder?.shared ? shownIn(record) : null)?.pid ?? holder?.pid ?? null,
    viewerPid: shownIn(record)?.pid ?? null,
    status,
    agentState: sleep ? { ...agentState, label: wakeLabel(sleep, stateSince) } : agentState,
    stateSince,
    need,
    attention,
    wakes: sleep,
    scheduledAt: wakes?.reason === 'schedule' ? wakes.at : null,
    lifecycle: record.lifecycle,
    recoveredAt: record.recoveredAt,
    lastActivity: ended?.lastLabel || null,
    projectPath: cwd,
    projectDisplayName: cwd && oneLine(fileName(cwd), 120),
    filePath: record.transcriptPath,
    claudeDir: record.agent === BARE_AGENT ? record.home : null,
    currentActivity: working ? agentState.label : null,
    startedAt: record.startedAt && seconds(record.startedAt),
    lastActivityAt: seconds(record.lastActivityAt),
    contextWindowSize: record.contextWindowSize,
    scripted: record.scripted,
    background: holder !== undefined && holder.viewer !== undefined && !(holder.shared && shownIn(record)),
    suspended: isSuspended(record),
    repository: checkout.repository,
    worktree: checkout.worktree,
    permissionMode: record.permissionMode,
    bypassesPermissions: record.bypassesPermissions,
    leadId: record.leadId,
    backgroundShells: status === 'paused' ? backgroundShells(record) : [],
    cutOff: record.cutOffAt !== null && record.lifecycle !== 'closed',
    limit: limit && { window: limit.window, resetsAt: limit.resetsAt && seconds(limit.resetsAt) },
    terminal: record.terminal,
    host: null,
    ...NO_MARKS,
    ...NO_ANNOTATIONS,
    ...summary,
    lastReply: lastReply(agentState, summary.lastReply),
    title: record.titleIsCustom ? record.title : (summary.title ?? record.title),
    lastUserMessage: record.prompt?.text ?? summary.lastUserMessage,
    gitBranch: record.gitBranch ?? summary.gitBranch,
    model: summary.model ?? record.model,
  };
}

export function toLists(all: Session[]): SessionLists {
  const newestFirst = all.toSorted((a, b) => b.stateSince - a.stateSince);
  const sessions = all.filter(({ lifecycle }) => lifecycle === 'active');
  return {
    sessions,
    resumable: newestFirst.filter(({ lifecycle }) => lifecycle === 'resumable'),
    recentlyClosed: newestFirst.filter(({ lifecycle }) => lifecycle === 'closed'),
    total: sessions.length,
    counts: countAttention(sessions),
  };
}
