import type { Transport } from '../../common/hook-requests.ts';
import { shellQuote } from '../../common/shell.ts';
import { type Hook, markOf } from '../claude/settings-hooks.ts';
import type { Environment } from '../environment.ts';
import { SPOOL_SCRIPT, spoolFolder } from '../sources/spool.ts';

type Place = Pick<Environment, 'platform' | 'perchHome'>;

/** `-q` skips the user's .curlrc, and must come first. The address is literal: `localhost` may mean IPv6. */
const CURL = `curl -q -s --noproxy '*' -H 'Content-Type: application/json' --data-binary @-`;

/** Claude Code runs hooks in Git Bash on Windows. */
const shellPath = ({ platform }: Place, file: string) =>
  shellQuote(platform === 'win32' ? file.replaceAll('\\', '/') : file);

/**
 * A crash leaves the port on file, and whoever takes it next must not be sent prompts. Signal 0 fails for
 * a dead PID and for another user's. Git Bash cannot signal a Windows PID.
 */
const monitorRuns = ({ platform }: Place) => (platform === 'win32' ? '[ "$m" ]' : 'kill -0 "$m"');

/** Reads the port into `n` and the PID into `m`. The token lands in `k` and is overwritten at once. */
function postScript(place: Place): string {
  return [
    `m=; IFS=':,}' read -r k n k k k m k <"\${d%/*}/server.json"; ${monitorRuns(place)} &&`,
    `[ "$(printf %s "$1" | ${CURL} -m 1 -H "X-Claude-PID: \${CLAUDE_PID:-$PPID}" -H "X-Perch-Hook: $$"`,
    `"http://127.0.0.1:$n/api/live/hook")" = '{"ok":true}' ] && exit 0;`,
  ].join(' ');
}

/**
 * Inline, so that it needs no file of Perch's and `$PPID` is the client. Claude Code takes output and
 * exit codes as decisions, so it has neither. The event is kept in `$1`, which no child inherits.
 */
export function observerHandler(place: Place, transport: Transport): Hook['handler'] {
  const command = [
    `${markOf(transport)} exec >/dev/null 2>&1; set -- "$(cat)";`,
    `d=${shellPath(place, spoolFolder(place.perchHome))};`,
    ...(transport === 'http' ? [postScript(place)] : []),
    SPOOL_SCRIPT,
  ].join(' ');
  return { type: 'command', command, async: true, timeout: 10 };
}
