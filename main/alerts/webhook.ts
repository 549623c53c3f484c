import { messageOf } from '../../common/errors.ts';
import { formatDuration, sessionName, projectName } from '../../common/queue.ts';
import type { NeedKind, Session } from '../../common/session.ts';
import type { Settings } from '../../common/settings.ts';
import type { Clock } from '../system/clock.ts';
import { alertLine, hasNeed, isMuted, needAlert, type Needy } from './messages.ts';
import { type Occasion, tellOnce, type Told } from './tell-once.ts';
import { postWebhook, type Webhook, type WebhookMessage, WebhookRefusal } from './webhook-request.ts';

const WAITS: NeedKind[] = ['permission', 'question', 'plan', 'error', 'finished'];
/** A turn that was due to be reported this long ago is no news. */
const STALE_MS = 3_600_000;
/** States flash between sources, and `stateSince` is rounded down. */
const MIN_WAIT_MS = 1500;

type Wait = Required<Occasion> & { session: Needy; webhook: Webhook };

interface WebhookOptions {
  clock: Clock;
  signal: AbortSignal;
  told: Told;
  settings(): Settings;
  warn(message: string | null): void;
}

function waitToReport(session: Session, settings: Settings): Wait | null {
  const { webhook, notify, notificationsPaused } = settings;
  if (!webhook || notificationsPaused || !hasNeed(session) || session.lifecycle !== 'active') return null;
  const { need, host } = session;
  if (
    !WAITS.includes(need.kind) ||
    !notify[need.kind] ||
    isMuted(session, settings) ||
    host?.reachable === false
  )
    return null;
  const waitMs = Math.max(webhook.afterMinutes * 60_000, MIN_WAIT_MS);
  return { key: `${session.id} ${need.id}`, sinceMs: session.stateSince * 1000, waitMs, session, webhook };
}

const isStale = ({ session, sinceMs, waitMs }: Wait, nowMs: number) =>
  session.need.kind === 'finished' && nowMs - sinceMs - waitMs > STALE_MS;

/** A session's title comes from its conversation, so only the project names it here. */
function waitMessage({ session, sinceMs, webhook }: Wait, nowMs: number): WebhookMessage {
  const waitedSeconds = Math.max(0, Math.floor((nowMs - sinceMs) / 1000));
  const { title, body } = needAlert(session, sessionName(session));
  return {
    project: alertLine(projectName(session)),
    host: session.host?.name ?? null,
    state: session.need.kind,
    waitedSeconds,
    text: `${title} (waiting ${formatDuration(waitedSeconds)})`,
    ...(webhook.sendDetail && { detail: body }),
  };
}

/** Reports each long wait to the user's webhook. */
export function startWebhook({ clock, signal, told, settings, warn }: WebhookOptions) {
  const destination = () => `${settings().webhook?.format} ${settings().webhook?.url}`;
  let current = destination();
  /** These waits are offered again only to another destination. */
  const refused = new Set<string>();
  const rule = tellOnce<Wait>({
    clock,
    signal,
    told: {
      has: (wait) => refused.has(wait.key) || told.has(wait),
      add: (wait) => void (refused.has(wait.key) || told.add(wait)),
    },
    async tell([wait]) {
      if (!wait || isStale(wait, clock.now())) return;
      try {
        await postWebhook(wait.webhook, waitMessage(wait, clock.now()));
        warn(null);
      } catch (error) {
        warn(messageOf(error));
        if (!(error instanceof WebhookRefusal)) throw error;
        refused.add(wait.key);
      }
    },
  });

  return {
    update(updated: Session[], removed: string[]): void {
      if (current !== destination()) {
        current = destination();
        refused.clear();
        warn(null);
        rule.retryNow();
      }
      for (const id of removed) rule.offer(id, null);
      for (const session of updated) {
        const wait = waitToReport(session, settings());
        rule.offer(session.id, wait && !isStale(wait, clock.now()) ? wait : null);
      }
    },
    async test(): Promise<undefined> {
      const { webhook } = settings();
      if (!webhook) throw new Error('No webhook is set. Enter its address first.');
      const text = 'This is a test from Perch.';
      await postWebhook(webhook, { project: 'Perch', host: null, state: 'test', waitedSeconds: 0, text });
      warn(null);
    },
  };
}
