import type { Alert } from '../../common/alert.ts';
import { agentNames, titledNames } from '../../common/queue.ts';
import type { Session } from '../../common/session.ts';
import type { Settings } from '../../common/settings.ts';
import type { Sound } from '../../common/sounds.ts';
import type { SessionTable } from '../sessions/table.ts';
import type { Clock } from '../system/clock.ts';
import type { Environment } from '../system/environment.ts';
import { bootedAt } from '../system/processes.ts';
import { isInFront } from '../terminals/in-front.ts';
import {
  asReminder,
  contextAlert,
  hasNeed,
  isMuted,
  isNearContextLimit,
  isNews,
  needAlert,
  type Needy,
  resumeAlert,
  soundFor,
  summaryAlert,
} from './messages.ts';
import { type Occasion, tellOnce, type Told } from './tell-once.ts';

/** A need must last this long: states flash between sources, and a dialog's detail trails its news. */
const SETTLE_MS = 500;
const GATHER_MS = 700;
/** More needs than this, in this time, share one notification. */
const BURST = { size: 3, ms: 4000 };

type NeedOccasion = Occasion & { session: Needy };

interface NotificationOptions {
  environment: Environment;
  agents: readonly { id: string; name: string }[];
  clock: Clock;
  signal: AbortSignal;
  table: SessionTable;
  settings(): Settings;
  show(alert: Alert): unknown;
  withdraw(alertId: string): void;
  play(sound: Sound): void;
}

const needKey = ({ id, need }: Needy) => `${id} ${need.id}`;
const occasionFor = (session: Needy): NeedOccasion => ({ key: needKey(session), waitMs: SETTLE_MS, session });
const isOffer = ({ lifecycle }: Session) => lifecycle === 'resumable';

/** A session of this machine remembers in its own record. */
function toldInRecords(table: SessionTable): Told<NeedOccasion> & { forget(id: string): void } {
  const toldOfRemote = new Map<string, string>();
  return {
    has({ session: { id, need } }) {
      const record = table.records.get(id);
      if (!record) return toldOfRemote.get(id) === need.id;
      const { announced, ended, lifecycle } = record;
      if (announced?.needId !== need.id) return false;
      // An offer made while the machine was shutting down was never seen.
      const wasShutdown = lifecycle === 'resumable' && ended?.cause === 'terminated';
      return !(wasShutdown && announced.at < bootedAt() && announced.at - ended.at < 60_000);
    },
    add({ session: { id, need, host } }) {
      if (host) toldOfRemote.set(id, need.id);
      else if (table.records.has(id)) table.dispatch({ kind: 'announced', sessionId: id, needId: need.id });
    },
    forget: (id) => void toldOfRemote.delete(id),
  };
}

/** Shows one alert for each need, and withdraws it when the need has gone. */
export function startNotifications(options: NotificationOptions) {
  const { environment, clock, signal, table, settings } = options;
  const shown = new Map<string, { session: Needy; alertId: string; atMs: number }>();
  const wasNearContextLimit = new Map<string, boolean>();
  const told = toldInRecords(table);
  const { sessions, resumable, recentlyClosed } = table.list();
  const foundAtStart = new Set([...sessions, ...resumable].filter(hasNeed).map(needKey));

  function nameFor(session: Session): string {
    const among = table.list().sessions;
    const agent = agentNames([session, ...among], options.agents).get(session.agent);
    return (agent ? `${agent} in ` : '') + titledNames(among)(session);
  }

  function withdraw(id: string): void {
    const alertId = shown.get(id)?.alertId;
    shown.delete(id);
    if (alertId && ![...shown.values()].some((other) => other.alertId === alertId)) options.withdraw(alertId);
  }

  /** `compose` gets every session that the alert stands for, earlier ones included. */
  function showAs(alertId: string, added: Needy[], compose: (members: Session[]) => Alert): void {
    for (const session of added) {
      if (shown.get(session.id)?.alertId !== alertId) withdraw(session.id);
      shown.set(session.id, { session, alertId, atMs: clock.now() });
    }
    const members = [...shown.values()].filter((entry) => entry.alertId === alertId);
    options.show(compose(members.map(({ session }) => session)));
  }

  function showGrouped(due: Needy[], reword = (alert: Alert) => alert): void {
    const { notify, sounds } = settings();
    const sound = soundFor(due, sounds);
    if (sound) options.play(sound);
    const recent = [...shown.values()].flatMap(({ session, atMs }) =>
      clock.now() - atMs < BURST.ms ? session : [],
    );
    const offers = [...recent, ...due].filter(isOffer);
    const isCatchingUp = due.some((session) => foundAtStart.has(needKey(session)));
    const asOne =
      notify.resumable && due.some(isOffer) && (isCatchingUp || offers.length > 1 || !notify.ended);
    if (asOne) showAs('resumable', offers, resumeAlert);

    const rest = due.filter((session) => notify[session.need.kind] && !(asOne && isOffer(session)));
    const burst = [...recent.filter(({ id }) => shown.get(id)?.alertId !== 'resumable'), ...rest];
    if (rest.length > 0 && burst.length > BURST.size)
      return showAs('summary', burst, (members) => reword(summaryAlert(members)));
    for (const session of rest) {
      const alert = reword(needAlert(session, nameFor(session)));
      showAs(alert.id, [session], () => alert);
    }
  }

  async function tell(occasions: NeedOccasion[]): Promise<void> {
    if (settings().notificationsPaused) return;
    const wanted = occasions
      .map(({ session }) => session)
      .filter((session) => !isMuted(session, settings()) && isNews(session, clock.now()));
    const inFront = await Promise.all(
      wanted.map(async (session) => session.need.kind === 'finished' && isInFront(environment, session)),
    );
    if (!signal.aborted)
      showGrouped(
        wanted.filter(({ id, need }, index) => !inFront[index] && table.get(id)?.need?.id === need.id),
      );
  }
  const rule = tellOnce({ clock, signal, told, gatherMs: GATHER_MS, tell });

  /** Only a crossing is news: a session may have been near its limit for days when Perch starts. */
  function followContext(session: Session): void {
    if (session.contextWindowTokens === null) return;
    const [wasNear, isNear] = [wasNearContextLimit.get(session.id), isNearContextLimit(session)];
    wasNearContextLimit.set(session.id, isNear);
    const isWanted = settings().notify.context && !settings().notificationsPaused;
    if (isNear && wasNear === false && isWanted && !isMuted(session, settings()))
      options.show(contextAlert(session, nameFor(session)));
    if (wasNear && !isNear) options.withdraw(`context:${session.id}`);
  }

  function update(updated: Session[], removed: string[]): void {
    for (const id of removed) {
      withdraw(id);
      rule.offer(id, null);
      told.forget(id);
      wasNearContextLimit.delete(id);
    }
    for (const session of updated) {
      followContext(session);
      const before = shown.get(session.id)?.session;
      if (before && (before.need.id !== session.need?.id || (isOffer(before) && !isOffer(session))))
        withdraw(session.id);
      rule.offer(session.id, hasNeed(session) ? occasionFor(session) : null);
    }
  }

  // A session that closed while Perch was not running needs nobody.
  for (const occasion of recentlyClosed.filter(hasNeed).map(occasionFor))
    if (!told.has(occasion)) told.add(occasion);
  update([...sessions, ...resumable], []);
  return { update, remind: (due: Needy[]) => showGrouped(due, asReminder) };
}
