import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import path from 'node:path';
import Router from '@koa/router';
import { messageOf } from '../common/errors.ts';
import type { Push, Pushes, Reply } from '../common/requests/all.ts';
import type { Warning } from '../common/requests/app.ts';
import type { SessionTable } from './sessions/table.ts';
import { createResumer } from './sessions/resume.ts';
import { appHandlers } from './setup/app-status.ts';
import type { Environment } from './system/environment.ts';
import { dispatch } from './system/handlers.ts';
import { probeRunningMonitor } from './setup/monitor-probe.ts';
import { startSetup } from './setup/start-setup.ts';
import { addAnswerRoutes } from './http/answer-routes.ts';
import { createAnswering } from './sessions/approvals/answering.ts';
import { systemClock } from './system/clock.ts';
import { AGENTS, agentHomes } from './agents/all.ts';
import { type HookRoute, hookRoute } from './http/hook-route.ts';
import { addRoutes } from './http/routes.ts';
import { listen } from './http/server.ts';
import { startRemotes } from './remote/remotes.ts';
import { type Alerts, createAlerts } from './alerts/alerts.ts';
import { jumpHandlers } from './terminals/jump-request.ts';
import { startHandlers } from './terminals/new-session.ts';
import { startSessions } from './sessions/live-sessions.ts';
import { sessionHandlers } from './sessions/handlers.ts';
import { liveSettings } from './settings/live-settings.ts';
import { AlreadyRunning, holdFolder } from './system/lock.ts';
import { openLog } from './system/log.ts';
import { DEFAULT_PORT } from './system/server-file.ts';
import { type Limits, startLimits } from './limits/start-limits.ts';
import { statusLineHandlers } from './setup/status-line.ts';
import { startHistory } from './history/start-history.ts';
import { type Agent, namedHomes } from './agents/agent.ts';
import type { Approval } from '../common/requests/approvals.ts';
import { keepMs, type Settings } from '../common/settings.ts';
import { startSavedTraffic } from './traffic/saved-traffic.ts';
import { followOverlaps } from './changes/overlaps.ts';
import { startChanges } from './changes/start-changes.ts';
import { callRemote } from './remote/remote-calls.ts';
import { draftHandlers } from './replies/drafts.ts';
import { startReplies } from './replies/start-replies.ts';
import { createWarnings } from './system/warnings.ts';

export { AlreadyRunning };

/** A running monitor, as the desktop and `perch serve` use it. Every listener ends with `signal`. */
export interface Monitor {
  environment: Environment;
  agents: readonly Agent[];
  signal: AbortSignal;
  address: { port: number; token: string };
  settings(): Settings;
  sessions: Pick<SessionTable, 'list' | 'get' | 'subscribe'>;
  /** Passes on what windows are told. */
  subscribe(listener: (push: Push) => void): void;
  /** Shows a warning until it is dismissed, or cleared with null. */
  warn(key: string, message: string | null): void;
  /** Never give it prompts, commands or secrets. */
  log(message: string): void;
  call(name: string, input: unknown): Promise<Reply>;
  warnings(): Warning[];
  limits: Pick<Limits, 'list' | 'subscribe'>;
  alerts: Pick<Alerts, 'enable' | 'show'>;
  onSettingsChange(listener: (settings: Settings) => void): void;
  onApprovalsChange(listener: (answerable: Approval[]) => void): void;
  /** Checks every process and file again, as after sleep. */
  recheck(): Promise<void>;
  stop(): Promise<void>;
}

function createPushes(log: (message: string) => void) {
  const listeners = new Set<(push: Push) => void>();
  const push = <Name extends keyof Pushes>(name: Name, data: Pushes[Name]) => {
    for (const listener of listeners) {
      try {
        listener({ name, data } as Push);
      } catch (error) {
        log(`A listener to ${name} failed: ${messageOf(error)}`);
      }
    }
  };
  const subscribe = (listener: (push: Push) => void) => {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  };
  return { push, subscribe, clear: () => listeners.clear() };
}

/** Throws `AlreadyRunning` if another process has the folder. Nothing wrong with the disk stops it. */
export async function startMonitor(
  environment: Environment,
  options: { port?: number } = {},
): Promise<Monitor> {
  const { perchHome } = environment;
  const [agents, clock] = [AGENTS, systemClock];
  const log = openLog(perchHome).write;
  const { push, subscribe, clear } = createPushes(log);
  const warnings = createWarnings((list, added) => {
    if (added) log(added);
    push('app.warnings', list);
  });
  const warn = warnings.set;

  const folder = holdFolder(perchHome, {
    warn,
    // Two monitors must not share a folder, so this one ends as it does when it is told to.
    onTaken: () => process.kill(process.pid, 'SIGTERM'),
  });

  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  // A limit on file size should only fail the write, also in Electron, which may leave this signal fatal.
  const ignore = () => {};
  process.on('SIGXFSZ', ignore);
  const live = liveSettings(environment, agents, (problem) => warn('settings', problem));
  live.onChange((changed) => push('settings.changed', changed));
  const settings = live.get;
  const homes = () => agentHomes(environment, settings());

  const router = new Router();
  let release: (route: HookRoute) => void = () => {};
  const ready = new Promise<HookRoute>((resolve) => (release = resolve));
  const { server, port } = await listen(options.port ?? DEFAULT_PORT, {
    router,
    ready,
    rendererDir: path.join(environment.distDir, 'renderer'),
    log,
  });
  const address = { port, token: randomBytes(32).toString('base64url') };
  const limits = startLimits({ perchHome, clock, signal, homes, warn });
  limits.subscribe((accounts) => push('limits.changed', accounts));
  live.onChange(limits.renew);
  const sessions = await startSessions({
    onItems: limits.takeItems,
    environment,
    clock,
    agents,
    signal,
    settings,
    warn,
    everySecond() {
      folder.check();
      live.check();
    },
    homes,
  }).catch((error: unknown) => {
    stopping.abort();
    server.close();
    server.closeAllConnections();
    folder.release();
    throw error;
  });

  live.onChange(() => void sessions.takeUpHomes());

  const { table } = sessions;
  table.subscribe((change) => push('sessions.changed', change));

  const alerts: Alerts = createAlerts({
    environment,
    agents,
    clock,
    signal,
    table,
    onSessionsChange: table.subscribe,
    settings,
    onSettingsChange: live.onChange,
    limits,
    costUsdOn: (date) => history.costUsdOn(date),
    push,
    warn,
  });
  const traffic = startSavedTraffic({
    environment,
    signal,
    log,
    onChange: () => push('history.changed', null),
  });
  const onHistoryRead: (id: string) => void = followOverlaps({
    table,
    clock,
    signal,
    readEdits: (wanted) => history.readEdits(wanted),
  });
  const history = startHistory({
    environment,
    clock,
    signal,
    homes: () => namedHomes(homes()),
    keepMs: () => keepMs(settings(), 'historyDays'),
    sessions: {
      ...sessions.transcripts,
      erase: sessions.erase,
      maskWords: sessions.maskWords,
      setSummary(id, summary) {
        table.setSummary(id, summary);
        onHistoryRead(id);
      },
    },
    traffic,
    onChange: alerts.onNewUsage,
    push,
    warn,
  });
  live.onChange(history.refreshSoon);
  const approvalListeners = [(answerable: Approval[]) => push('answers.changed', answerable)];
  const answering = createAnswering({
    table,
    perchHome,
    port,
    clock,
    onChange: (answerable) => approvalListeners.forEach((listener) => listener(answerable)),
    warn: (message) => warn('answering', message),
  });
  answering.setEnabled(settings().answerFromPerch);
  live.onChange(({ answerFromPerch }) => answering.setEnabled(answerFromPerch));
  signal.addEventListener('abort', () => answering.setEnabled(false));
  addAnswerRoutes(router, agents, answering);

  const resumer = createResumer({ environment, agents, settings, table, findPast: history.findPast });
  const handlers = {
    ...answering.handlers,
    ...sessionHandlers(sessions, resumer, clock),
    ...appHandlers({ environment, agents, homes, port, warnings }),
    ...startHandlers({ environment, agents, settings }),
    ...live.handlers,
    ...startSetup({
      environment,
      settings: live,
      homes: (current) => agentHomes(environment, current),
      monitor: probeRunningMonitor({
        port,
        settings,
        onPing: sessions.onPing,
        showAlert: alerts.show,
      }),
      clock,
      signal,
      onStatus: (statuses) => push('hooks.changed', statuses),
      warn,
      log,
    }),
    ...limits.handlers,
    ...statusLineHandlers(environment, homes, () => {
      limits.renew();
      push('limits.statusLinesChanged', null);
    }),
    ...history.handlers,
    ...traffic.handlers,
    ...alerts.handlers,
    ...jumpHandlers({ ...table, environment, agents, settings, viewerPid: sessions.viewerPid }),
    ...startChanges({ environment, clock, signal, table }),
    ...startReplies({ environment, agents, clock, signal, table, viewerPid: sessions.viewerPid }),
    ...draftHandlers(table),
    ...startRemotes({
      environment,
      clock,
      signal,
      token: address.token,
      settings,
      onSettingsChange: live.onChange,
      updateSettings: live.update,
      setSessions: table.setRemote,
      setAccounts: limits.setRemote,
      onStatus: (remotes) => push('remotes.changed', remotes),
    }),
  };
  const call = (name: string, input: unknown) =>
    callRemote({ environment, sshCommand: settings().sshCommand, find: table.get }, name, input) ??
    dispatch(handlers, name, input);
  const { token } = address;
  addRoutes(router, { token, table, call, listen: subscribe });

  release(hookRoute({ environment, agents, token, receive: sessions.receive, stored: table.stored }));
  folder.publish({ ...address, pid: process.pid });
  log(`Listening on port ${port}.`);

  async function stop() {
    stopping.abort();
    folder.unpublish();
    server.close();
    await table.stored();
    server.closeAllConnections();
    clear();
    await sessions.close();
    folder.release();
    process.off('SIGXFSZ', ignore);
  }
  let stopped: Promise<void> | undefined;
  return {
    environment,
    agents,
    signal,
    address,
    settings,
    sessions: table,
    subscribe,
    warn,
    log,
    call,
    warnings: warnings.list,
    recheck: sessions.recheck,
    limits,
    alerts,
    onSettingsChange: live.onChange,
    onApprovalsChange: (listener) => void approvalListeners.push(listener),
    stop: () => (stopped ??= stop()),
  };
}
