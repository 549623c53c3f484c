import { setTimeout as sleep } from 'node:timers/promises';
import { previewText } from '../../common/attention.ts';
import { inColumns } from '../../common/columns.ts';
import { formatMoney } from '../../common/format.ts';
import {
  titledNames,
  formatDuration,
  GROUP_TITLES,
  agentNames,
  bracketedModes,
  teammateName,
  teammatesByLead,
  withoutTeammates,
  GROUPS,
  inGroup,
  shortId,
} from '../../common/queue.ts';
import type { Session, SessionLists } from '../../common/session.ts';
import { oneLine, plural } from '../../common/text.ts';
import type { Environment } from '../system/environment.ts';
import { readSessions } from './read-sessions.ts';
import { untilStopped } from '../system/until-stopped.ts';

const WATCH_MS = 500;
const HEADINGS = { ...GROUP_TITLES, resumable: 'Can be resumed (perch resume)' };

function statusCells(session: Session, name: string): string[] {
  const { host, cost, lifecycle, cutOff } = session;
  const subject = lifecycle === 'resumable' && !session.title && session.lastUserMessage;
  const label = subject ? `${cutOff ? '(cut off mid-turn) ' : ''}${subject}` : previewText(session, 80);
  return [
    shortId(session),
    name,
    formatDuration(Date.now() / 1000 - session.stateSince),
    typeof cost?.totalUsd === 'number' ? formatMoney(cost.totalUsd) : '',
    oneLine(host?.reachable === false ? `(unreachable) ${label}` : label, 120),
  ];
}

export function describeSessions(sessions: Session[]): string {
  // Agents go by their ids here, as in `--agent`.
  const agents = agentNames(sessions, []);
  const teammates = teammatesByLead(sessions);
  const titledName = titledNames(withoutTeammates(sessions));
  const rows = GROUPS.flatMap((group) =>
    inGroup(sessions, group)
      .flatMap((session) => [
        statusCells(session, titledName(session) + bracketedModes(session, agents.get(session.agent))),
        ...(teammates.get(session.id) ?? []).map((teammate) =>
          statusCells(teammate, `↳ ${teammateName(teammate)}`),
        ),
      ])
      .map((cells) => ({ group, cells })),
  );
  const table = inColumns(rows.map(({ cells }) => cells));
  const sections = GROUPS.flatMap((group) => {
    const lines = rows.flatMap((row, index) => (row.group === group ? `  ${table[index]}` : []));
    if (lines.length === 0) return [];
    return group === 'scripted'
      ? `${plural(lines.length, 'scripted session')} running`
      : [HEADINGS[group], ...lines].join('\n');
  });
  return sections.join('\n\n') || 'No sessions. Start an agent in any terminal and it will show up here.';
}

export async function status(environment: Environment, { json = false, watch = false }): Promise<void> {
  const render = (lists: SessionLists) =>
    json
      ? JSON.stringify(lists, null, watch ? 0 : 2)
      : describeSessions([...lists.sessions, ...lists.resumable]);
  if (!watch) return console.log(render(await readSessions(environment, { withFigures: true })));

  const stopped = untilStopped().then(() => true);
  const redraws = process.stdout.isTTY && !json;
  let last = '';
  do {
    const lists = await readSessions(environment);
    const seen = redraws ? render(lists) : JSON.stringify(lists);
    if (seen === last) continue;
    last = seen;
    if (redraws) console.clear();
    console.log(render(lists) + (json || redraws ? '' : '\n'));
  } while (!(await Promise.race([stopped, sleep(WATCH_MS, false)])));
}
