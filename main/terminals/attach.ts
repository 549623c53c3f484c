import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Jump } from '../../common/requests/jump.ts';
import { splitSessionId } from '../../common/session-id.ts';
import type { Session } from '../../common/session.ts';
import type { Settings } from '../../common/settings.ts';
import type { Agent } from '../agents/agent.ts';
import type { Environment } from '../system/environment.ts';
import { jump } from './jump.ts';
import { jumpOverSsh } from './jump-ssh.ts';
import { launchSessions } from './launch.ts';

const ATTACH = { withinMs: 15_000, lookEveryMs: 250 };

export interface Reach {
  environment: Environment;
  agents: readonly Agent[];
  settings(): Settings;
  get(id: string): Session | null;
  /** The process that shows the session now. */
  viewerPid(id: string): Promise<number | null>;
}

/** A teammate's permission dialog opens in its lead. */
const whereToAnswer = (session: Session, reach: Reach): Session =>
  (session.leadId && session.attention === 'blocked' && !session.need && reach.get(session.leadId)) ||
  session;

/** Only the first agent's sessions name their home. Any other's is the one that holds its transcript. */
function findSessionHome({ environment, settings }: Reach, agent: Agent, { claudeDir, filePath }: Session) {
  const homes = agent.homes(environment, settings().agents[agent.id]?.homes ?? []);
  return claudeDir ?? homes.find((home) => filePath?.startsWith(home + path.sep)) ?? null;
}

/** Opens a terminal on a session in the background, and gives the process that shows it; null if none came. */
async function attach(reach: Reach, agent: Agent, session: Session, argv: string[]): Promise<number | null> {
  const { environment, agents } = reach;
  const { id, title, projectPath } = session;
  const home = findSessionHome(reach, agent, session);
  const { variables } = agent.resume({ id: splitSessionId(id).ownId, home, launch: null }, environment);
  const target = {
    // A window that was closed may be opened again at once, unlike a resumed session.
    id: `${id} ${Math.floor(Date.now() / ATTACH.withinMs)}`,
    cwd: projectPath ?? environment.home,
    command: { argv, variables },
    title,
    terminal: null,
  };
  const nested = agents.flatMap(({ nestedVariables }) => nestedVariables);
  const [started] = await launchSessions(environment, reach.settings(), [target], nested);
  const deadline = Date.now() + (started?.place ? ATTACH.withinMs : 0);
  let pid: number | null = null;
  while (pid === null && Date.now() < deadline) {
    await sleep(ATTACH.lookEveryMs);
    pid = await reach.viewerPid(id);
  }
  return pid;
}

/** Jumps to the terminal in which the user deals with a session, and opens one if the session has none. */
export async function jumpOrAttach(reach: Reach, chosen: Session): Promise<Jump> {
  const session = whereToAnswer(chosen, reach);
  if (session.host)
    return jumpOverSsh(reach.environment, reach.settings().sshCommand, session, session.host.name);
  const agent = reach.agents.find(({ id }) => id === session.agent);
  const argv = agent?.attach?.(splitSessionId(session.id).ownId);
  let pid = await reach.viewerPid(session.id);
  if (pid === null && agent && argv && session.background) pid = await attach(reach, agent, session, argv);
  return jump(reach.environment, session, pid, argv);
}
