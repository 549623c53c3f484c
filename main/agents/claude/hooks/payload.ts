import { maskAndClip } from '../../../../common/ask.ts';
import { type Json, listOf, objectOf, textOf } from '../../../../common/json.ts';
import { clip, oneLine } from '../../../../common/text.ts';
import type { Dialog, Outcome, Signal } from '../../../../common/signal.ts';
import { alwaysAsks, callKey, describeAsk, describeCall, startsSubagent } from '../tool-calls.ts';
import type { Facts, Observation, Release } from '../../../../common/observation.ts';
import type { HookDelivery } from '../../agent.ts';
import { isScripted } from '../entrypoint.ts';
import { jobIdFor, wasStoppedSince } from '../jobs.ts';
import { readPermissionMode } from '../permission-mode.ts';
import { inProcessTeammate, memberName } from '../teams.ts';
import { homeHolding } from '../transcript/paths.ts';
import { whoSpoke } from '../transcript/prompts.ts';

export const MAX_PROMPT = 500;
export const MAX_REPLY = 1000;
const MAX_LISTED = 50;
/** `claude stop` marks its job, and the job's session ends within this time. */
const STOP_MS = 60_000;

/** Perch installs no hook for these. Sent by a user's own, they show a session and its process, but no state. */
const SIGNS_OF_LIFE = new Set(
  (
    'UserPromptExpansion TaskCreated TaskCompleted PreModelSwitch PostModelSwitch PreSkillShellCommand MessageDisplay CwdChanged ' +
    'DirectoryAdded FileChanged ConfigChange InstructionsLoaded Setup WorktreeCreate WorktreeRemove TeammateIdle'
  ).split(' '),
);

/** How the result of a call begins when the user has refused it in the terminal. */
const REFUSAL = "The user doesn't want to proceed";

const list = (value: unknown) => listOf(value).map(objectOf);
const short = (value: unknown, limit = 256): string | null =>
  typeof value === 'string' && value ? clip(value, limit) : null;
const prose = (value: unknown): string | null =>
  typeof value === 'string' && value ? maskAndClip(value, MAX_REPLY) : null;
const filePath = (value: unknown): string | null =>
  typeof value === 'string' && value && value.length <= 4096 && !value.includes('\0') ? value : null;

function readCall(call: Json) {
  const tool = short(call.tool_name) ?? 'a tool';
  const input = objectOf(call.tool_input);
  const key = callKey(tool, input);
  return { tool, input, key, id: short(call.tool_use_id) ?? key };
}

/** A teammate in a pane asks through its lead, with no PermissionRequest in either. */
function teammateRequest({ message }: Json, at: number): Signal[] | null {
  const label = oneLine(prose(message) ?? '', 140);
  const [, name, tool] = /^(.+?) needs permission for (.+)$/.exec(label) ?? [];
  if (!name || !tool) return null;
  const ask = { kind: 'permission', tool, format: 'text', text: label, cut: false } as const;
  const dialog = { state: 'needs_permission', label, ask } as const;
  return [{ kind: 'ask', at, agent: memberName(name), key: `teammate:${name}`, dialog }];
}

function notificationSignals(payload: Json, at: number): Signal[] {
  const remind = (state: Dialog['state'], label: string): Signal[] => [
    { kind: 'ask', at, agent: null, key: null, dialog: { state, label, ask: null } },
  ];
  switch (payload.notification_type) {
    case 'permission_prompt':
      return remind('needs_permission', 'Needs your permission');
    case 'worker_permission_prompt':
      return teammateRequest(payload, at) ?? remind('needs_permission', 'A teammate needs your permission');
    case 'elicitation_dialog':
    case 'elicitation_url_dialog':
    case 'agent_needs_input':
      return remind('awaiting_input', 'Needs your input');
    case 'idle_prompt':
      return [{ kind: 'idle', at }];
    default:
      return [];
  }
}

function backgroundAgents(tasks: unknown) {
  if (!Array.isArray(tasks)) return null;
  return list(tasks)
    .filter(({ type, status }) => type === 'subagent' && (status ?? 'running') === 'running')
    .map((task, index) => ({ id: short(task.id) ?? `task-${index}`, label: short(task.description) }));
}

/** What a turn leaves running or scheduled. An older client lists neither. */
function outlookSignals({ background_tasks: tasks, session_crons: crons }: Json, at: number): Signal[] {
  const running = list(tasks)
    .filter(({ type, status }) => type === 'shell' && (status ?? 'running') === 'running')
    .slice(0, MAX_LISTED)
    .map(({ command }) => ({ label: oneLine(prose(command) ?? 'A command') }));
  const scheduled = list(crons)
    .slice(0, MAX_LISTED)
    .map(({ prompt, next_fire_at: nextAt }) => ({
      text: maskAndClip(textOf(prompt)?.trim() ?? '', MAX_PROMPT),
      nextAt: typeof nextAt === 'number' && nextAt > 0 && nextAt < 1e14 ? nextAt : null,
    }));
  const hasNoTeam = Array.isArray(tasks) && !list(tasks).some(({ type }) => type === 'teammate');
  return [
    ...(hasNoTeam ? [{ kind: 'team', at, working: null } as const] : []),
    ...(Array.isArray(tasks) ? [{ kind: 'shells', at, running } as const] : []),
    ...(Array.isArray(crons) ? [{ kind: 'schedule', at, tasks: scheduled } as const] : []),
  ];
}

/** Null for an event that Perch does not know. */
function eventSignals(name: string, payload: Json, at: number): Signal[] | null {
  const agent = short(payload.agent_id);
  const promptId = short(payload.prompt_id);
  const form = `form:${short(payload.mcp_server_name)}`;
  const teammate = inProcessTeammate(payload);
  const teamNews = (works: boolean): Signal[] =>
    teammate ? [{ kind: 'teammate', at, name: teammate, works }] : [];
  const endCall = (call: Json, ran?: boolean, result?: string): Signal => {
    const { id, key } = readCall(call);
    return { kind: 'call-ended', at, agent, key, id, ran, result };
  };
  const endTurn = (outcome: Outcome, said: string | null, byDecision = false): Signal[] =>
    agent
      ? [{ kind: 'agent-ended', at, id: agent }]
      : [
          {
            kind: 'turn-ended',
            at,
            outcome,
            promptId,
            text: said,
            byDecision,
            agents: backgroundAgents(payload.background_tasks),
          },
        ];

  switch (name) {
    case 'SessionStart':
      return payload.source === 'compact' ? [{ kind: 'compacted', at }] : [];
    case 'SessionEnd':
      return [];
    case 'UserPromptSubmit': {
      const prompt = textOf(payload.prompt)?.trim();
      return [
        {
          kind: 'prompt',
          at,
          promptId,
          text: prompt && whoSpoke(prompt) === 'user' ? maskAndClip(prompt, MAX_PROMPT) : null,
        },
      ];
    }
    case 'PreToolUse': {
      const { tool, input, key, id } = readCall(payload);
      const call: Signal = {
        kind: 'call',
        at,
        id,
        agent,
        key,
        promptId,
        label: describeCall(tool, input),
        delegates: startsSubagent(tool),
        dialog: null,
      };
      return alwaysAsks(tool)
        ? [call, { kind: 'ask', at, agent, key, dialog: describeAsk(tool, input) }]
        : [call];
    }
    case 'PermissionRequest': {
      const { tool, input, key } = readCall(payload);
      const dialog = describeAsk(tool, input, undefined, filePath(payload.cwd) ?? undefined);
      const label = teammate ? `${teammate}: ${dialog.label}` : dialog.label;
      return [{ kind: 'ask', at, agent, key, dialog: { ...dialog, label } }];
    }
    // Perch installs no hook for the next three, but a user's own may post them.
    case 'PostToolUse': {
      const { status, agentId, description } = objectOf(payload.tool_response);
      const id = status === 'async_launched' && short(agentId);
      return id
        ? [
            { kind: 'agent-started', at, id, label: short(description), background: true },
            endCall(payload, true),
          ]
        : [endCall(payload, true)];
    }
    case 'PostToolUseFailure':
      return payload.is_interrupt === true
        ? [endCall(payload, true), ...endTurn('interrupted', null)]
        : [endCall(payload, true)];
    case 'PermissionDenied':
      return [endCall(payload)];
    case 'PostToolBatch':
      return list(payload.tool_calls).map((call) => {
        // The transcript reports answers, in a form that can be compared.
        if (!('tool_response' in call) || call.tool_name === 'AskUserQuestion') return endCall(call);
        const result = textOf(call.tool_response) ?? undefined;
        return endCall(call, !result?.startsWith(REFUSAL), result);
      });
    case 'Notification':
      return notificationSignals(payload, at);
    case 'Elicitation': {
      const question = prose(payload.message) ?? 'Needs your input';
      const questions = [
        { question, header: short(payload.mcp_server_name), multiSelect: false, options: [] },
      ];
      return [
        {
          kind: 'ask',
          at,
          agent,
          key: form,
          dialog: {
            state: 'awaiting_input',
            label: oneLine(question, 140),
            ask: { kind: 'question', questions },
          },
        },
      ];
    }
    case 'ElicitationResult':
      return [{ kind: 'ask-ended', at, key: form }];
    case 'Stop':
      return [
        ...endTurn('finished', prose(payload.last_assistant_message)),
        ...(agent ? [] : outlookSignals(payload, at)),
      ];
    case 'StopFailure':
      return endTurn(
        'error',
        prose(payload.last_assistant_message) ?? `API error: ${short(payload.error) ?? 'unknown'}`,
      );
    case 'Interrupt':
      return endTurn(
        'interrupted',
        null,
        payload.source === 'system' && payload.reason === 'permission_denied',
      );
    case 'SubagentStart':
      return agent
        ? [
            { kind: 'agent-started', at, id: agent, label: short(payload.agent_type), background: false },
            ...teamNews(true),
          ]
        : [];
    case 'SubagentStop':
      return agent ? [{ kind: 'agent-ended', at, id: agent }, ...teamNews(false)] : [];
    case 'PreCompact':
      // Automatic compaction happens inside a turn.
      return agent
        ? []
        : payload.trigger === 'auto'
          ? [
              { kind: 'work', at },
              { kind: 'compacting', at },
            ]
          : [{ kind: 'compacting', at }];
    case 'PostCompact':
      return agent ? [] : [{ kind: 'compacted', at }];
    default:
      return SIGNS_OF_LIFE.has(name) ? [] : null;
  }
}

function endCause(sessionId: string, reason: unknown, { homes, at }: HookDelivery): Release['cause'] {
  if (reason === 'clear' || reason === 'resume') return 'replaced';
  if (reason !== 'other') return 'quit';
  // A shutdown, SIGTERM, a closed terminal and `claude stop` all give "other".
  return homes().some((home) => wasStoppedSince(home, jobIdFor(sessionId), at - STOP_MS))
    ? 'quit'
    : 'terminated';
}

function readFacts(sessionId: string, payload: Json, delivery: HookDelivery): Facts {
  // A subagent has its own model and window, and may have its own folder.
  const own = payload.agent_id ? {} : payload;
  const size = objectOf(own.context_window).context_window_size;
  const file = filePath(payload.transcript_path);
  const home = file && file !== delivery.knownTranscript(sessionId) && homeHolding(file, delivery.homes());
  return {
    cwd: filePath(own.cwd) ?? undefined,
    model: short(own.model) ?? undefined,
    contextWindowSize: typeof size === 'number' && size > 0 && Number.isFinite(size) ? size : undefined,
    scripted: delivery.note ? isScripted(delivery.note) : undefined,
    permissionMode: readPermissionMode(own.permission_mode),
    ...(home && { home, transcriptPath: file }),
  };
}

/** Only the two required fields can make a payload fail; any other of an unexpected type counts as absent. */
export function decodeHook(json: unknown, delivery: HookDelivery): Observation[] {
  const payload = objectOf(json);
  const { session_id: sessionId, hook_event_name: name, source } = payload;
  if (typeof sessionId !== 'string' || !sessionId || sessionId.length > 256)
    throw new Error('session_id must be a text of 1 to 256 characters.');
  if (typeof name !== 'string' || !name) throw new Error('hook_event_name must be a text.');
  const { at, sender } = delivery;
  const signals = eventSignals(name, payload, at);
  if (!signals) return [];
  const facts = readFacts(sessionId, payload, delivery);
  if (name === 'SessionEnd')
    return [
      {
        kind: 'released',
        sessionId,
        at,
        holder: sender,
        cause: endCause(sessionId, payload.reason, delivery),
        facts,
      },
    ];
  const opens =
    name !== 'SessionStart' || source === 'compact' ? undefined : source === 'resume' ? 'resumed' : 'new';
  if (opens === 'new') facts.startedAt = at;
  return [{ kind: 'signals', sessionId, at, sender, opens, signals, facts }];
}
