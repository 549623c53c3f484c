import path from 'node:path';
import { fileName } from '../../../../common/file-name.ts';
import { checksum } from '../../../../common/checksum.ts';
import type { ItemOf, ToolCall } from '../../../../common/items.ts';
import { type Json, textOf } from '../../../../common/json.ts';
import type { Ask } from '../../../../common/session.ts';
import type { Dialog, Signal } from '../../../../common/signal.ts';
import type { SessionPlace } from '../../agent.ts';
import { lastItem, openCalls } from '../chat/open-calls.ts';
import { describeDialog, SHELL, toolCall, calledTool } from '../tool-calls.ts';

// The hook that announces a dialog names no call and no subagent, and leaves out questions and plans. The chat has
// all of that, and is written first.

/** All that both a call and its dialog show of what is asked. */
export function dialogKey(call: ToolCall): string {
  const tool = calledTool(call);
  if (tool === SHELL) return `exec ${checksum(call.subject.trim())}`;
  // Either may give the path in full or in part, so both are cut at any separator.
  if (call.does === 'edit') return `edit ${checksum(path.win32.basename(call.subject))}`;
  return call.does === 'ask' ? tool : call.uses?.kind === 'mcp' ? 'mcp' : 'info';
}

/** The call as far as the dialog's `details` describe it. */
function describedCall(details: Json): ToolCall {
  const { type, command, filePath, serverName, toolName, title } = details;
  if (type === 'exec' || type === 'sandbox_expansion') return toolCall('', SHELL, { command });
  if (type === 'edit') return toolCall('', 'replace', { file_path: filePath });
  if (type === 'mcp') return toolCall('', `mcp_${textOf(serverName)}_${textOf(toolName)}`, {});
  if (type === 'ask_user' || type === 'exit_plan_mode') return toolCall('', type, {});
  return toolCall('', textOf(title)?.replace(/^Confirm:? /, '') ?? 'a tool', {});
}

/** Only the hook has the diff of an edit with its context. */
function exactDiff({ fileDiff, filePath }: Json): Dialog | null {
  const [diff, title] = [textOf(fileDiff), textOf(filePath) ?? ''];
  if (!diff?.includes('\n@@')) return null;
  const text = title + diff.slice(diff.indexOf('\n@@'));
  const ask: Ask = { kind: 'permission', tool: 'Edit', format: 'diff', title, text, cut: false };
  return describeDialog(ask, fileName(title));
}

function callSignal({ call, subagentId: agent, atMs }: ItemOf<'call'>, key: string): Signal {
  const { id, label, does, dialog } = call;
  return {
    kind: 'call',
    at: atMs ?? 0,
    id,
    agent,
    key,
    promptId: null,
    label,
    delegates: does === 'delegate',
    dialog,
  };
}

export function dialogSignals(details: Json, session: SessionPlace | null, at: number): Signal[] {
  const described = describedCall(details);
  const key = dialogKey(described);
  const candidates = (session ? openCalls(session) : []).filter(
    ({ call, atMs }) => dialogKey(call) === key && (atMs ?? 0) <= at + 1,
  );
  const [first] = candidates;
  if (!first) {
    // Either the event has waited in the spool and is out of date, or the client records a call only once it is over.
    const isOver = session && (lastItem(session)?.atMs ?? 0) > at + 1;
    const dialog = exactDiff(details) ?? described.dialog;
    return isOver ? [] : [{ kind: 'ask', at, agent: null, key: null, dialog }];
  }
  // Among several different calls of one kind, only the hook's own words are sure to be true.
  const isSure = candidates.every(({ call }) => call.input === first.call.input) || first.call.does === 'ask';
  const dialog = exactDiff(details) ?? (isSure ? first.call : described).dialog;
  return [
    ...candidates.map((candidate) => callSignal(candidate, key)),
    { kind: 'ask', at, agent: first.subagentId, key, dialog },
  ];
}
