import { decodeHook } from '../../main/agents/claude/hooks/payload.ts';
import { parseRegistryEntry } from '../../main/agents/claude/registry-entry.ts';
import { decodeLine, startDecoding } from '../../main/agents/claude/transcript/read.ts';
import { signalsFromItems } from '../../main/core/signals-from-items.ts';
import { apply } from '../../main/core/apply.ts';
import { toSession } from '../../main/core/view.ts';

export const MINUTE = 60_000;
export const BASH = { tool_name: 'Bash', tool_input: { command: 'npm test' } };

/** The parsers and the pure core under a clock that the test moves. Each step takes 10 ms. */
export class World {
  records = new Map();
  timeline = [];
  /** Every need that a session has had, by id. */
  needs = new Map();
  now = Date.UTC(2026, 0, 5);
  #dead = new Set();

  /** `home` is where the decoders find the files of teams and jobs. */
  constructor({ home = '/nowhere' } = {}) {
    this.home = home;
  }

  /** A test may set these to pass on what the world is told. */
  onEvent(_event) {}
  onItems(_items) {}

  dispatch(event) {
    this.now += 10;
    this.onEvent({ at: this.now, ...event });
    for (const { record, timeline } of apply(this.records, { at: this.now, now: this.now, ...event })) {
      this.records.set(record.id, record);
      this.timeline.push(...timeline.map(({ text }) => text));
      const { need } = toSession(record);
      if (need) this.needs.set(need.id, need.kind);
    }
    return this;
  }

  #process(pid, foreign = false) {
    return pid ? { pid, start: `start-${pid}`, alive: !this.#dead.has(pid), foreign } : null;
  }

  hook(name, { pid = 100, foreign = false, ...fields } = {}) {
    const observations = decodeHook(
      { session_id: 's', cwd: '/code/shop', hook_event_name: name, ...fields },
      {
        at: this.now + 10,
        sender: this.#process(pid, foreign),
        homes: () => [this.home],
        knownTranscript: () => null,
      },
    );
    for (const observation of observations) this.dispatch({ ...observation, viaHook: true });
    return this;
  }

  registry(status, { pid = 100, foreign = false, ...fields } = {}) {
    const entry = parseRegistryEntry(
      JSON.stringify({ sessionId: 's', cwd: '/code/shop', status, ...fields }),
      this.now + 10,
    );
    return this.dispatch({
      kind: 'present',
      ...entry,
      status: entry.reportedStatus,
      viewer: entry.job ? null : undefined,
      holder: this.#process(pid, foreign),
    });
  }

  transcript(line, sessionId = 's', subagentId = null) {
    const bytes = Buffer.from(JSON.stringify({ timestamp: new Date(this.now + 10).toISOString(), ...line }));
    const source = `${this.home}/projects/shop/${sessionId}.jsonl`;
    const items = decodeLine(bytes, startDecoding(), { sessionId, subagentId, source });
    this.onItems(items);
    return this.dispatch({ kind: 'transcript', sessionId, ...signalsFromItems(items) });
  }

  #toHolders(pid, event) {
    const holders = [...this.records.values()].filter(({ processes }) =>
      processes.some((bound) => bound.pid === pid),
    );
    for (const { id } of holders) this.dispatch({ ...event, sessionId: id, pid });
    return this;
  }

  unlist(pid = 100) {
    return this.#toHolders(pid, { kind: 'withdrawn' });
  }

  sight(processState, pid = 100) {
    return this.#toHolders(pid, {
      kind: 'processState',
      processState: { start: `start-${pid}`, startedAt: null, ...processState },
    });
  }

  kill(pid = 100) {
    this.#dead.add(pid);
    return this.sight({ state: 'gone' }, pid);
  }

  wait(ms, { awakeSince = 0, bootedAt = 0 } = {}) {
    this.now += ms;
    return this.dispatch({ kind: 'tick', awakeSince, bootedAt, offerLifeMs: 7 * 24 * 60 * MINUTE });
  }

  session(id = 's') {
    return this.records.has(id) ? toSession(this.records.get(id)) : undefined;
  }

  get state() {
    return this.session().agentState.state;
  }

  get label() {
    return this.session().agentState.label;
  }
}
