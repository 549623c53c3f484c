import { maxBy } from 'es-toolkit';
import type { ItemOf } from '../../../../common/items.ts';
import type { Host, KnownSession } from '../../agent.ts';
import { openCalls } from '../chat/open-calls.ts';
import { SHELL, calledTool } from '../tool-calls.ts';

const SHELLS = /^(bash|bwrap|sandbox-exec|powershell|pwsh)$/;
/** The client puts the first before each of the model's commands. On Windows, it puts the second after a hook's. */
const [COMMAND_MARK, HOOK_MARK] = ['shopt -u promptvars', '$LASTEXITCODE'];
/** Some systems give a process's start in whole seconds. */
const SLACK_MS = 1000;

/** On macOS, `ps` writes a line break as `\012`. */
const words = (text: string) => text.replace(/(\s|\\012)+/g, ' ').trim();
/** The client takes `bash -c` and its quotes off a command, after which only the beginning is sure to be the same. */
const unwrapped = (command: string) =>
  /^\s*\S*sh(?: +-\w+)* +-\w*c +['"]?([^'"\\]+)/.exec(command)?.[1] ?? command;

/** The call that a shell with this command line runs, and those before it in its response, which come first. */
function pastTheirDialogs(calls: ItemOf<'call'>[], line: string): string[] {
  const running = calls.filter(
    ({ call }) => calledTool(call) === SHELL && words(line).includes(words(unwrapped(call.subject))),
  );
  // `make` is also part of `make test`.
  const longest = maxBy(running, ({ call }) => call.subject.length);
  const index = calls.findIndex((item) => item === longest);
  const agent = calls[index]?.subagentId;
  return calls.slice(0, index + 1).flatMap(({ call, subagentId }) => (subagentId === agent ? call.id : []));
}

export const hasWaitingCall = ({ openCalls: calls }: KnownSession): boolean =>
  calls.some(({ started }) => !started);

/** No hook and no file tells that a command was approved. Its shell does, as a new child of the client. */
export async function reportStartedCommands(home: string, host: Host, session: KnownSession): Promise<void> {
  const { id: sessionId, cwd, transcriptPath: file, holders } = session;
  const { processes, environment, clock } = host;
  const waitingSince = Math.min(...session.openCalls.filter(({ started }) => !started).map(({ at }) => at));
  const shells = (await processes.list()).filter(
    ({ parentPid, name }) => SHELLS.test(name) && holders.some(({ pid }) => pid === parentPid),
  );
  for (const [pid, state] of await processes.checkAll(shells.map((shell) => shell.pid))) {
    const startedAt = state.state === 'gone' ? null : state.startedAt;
    if (startedAt === null || startedAt < waitingSince - SLACK_MS) continue;
    const line = (await processes.commandLine(pid))?.argv.join(' ') ?? '';
    if (environment.platform === 'win32' ? line.includes(HOOK_MARK) : !line.includes(COMMAND_MARK)) continue;
    const at = clock.now();
    const isWaiting = (callId: string) =>
      session.openCalls.some(({ id, started }) => id === callId && !started);
    const signals = pastTheirDialogs(openCalls({ id: sessionId, home, cwd, file }), line)
      .filter(isWaiting)
      .map((id) => ({ kind: 'call-started', at, id }) as const);
    if (signals.length > 0) host.report({ kind: 'signals', sessionId, at, sender: null, signals, facts: {} });
  }
}
