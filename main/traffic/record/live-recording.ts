import { messageOf } from '../../../common/errors.ts';
import { OWN_CREATOR } from '../../../common/replay.ts';
import { isMessagesCall } from '../events.ts';
import { emptyTraffic, fold, type Recording } from '../fold.ts';
import { entryOf, HarWriter } from './har-writer.ts';
import { liveExchange } from './live-exchange.ts';
import type { Observation } from './proxy.ts';

/** Folds the proxy's traffic as it comes, and writes each exchange to a HAR as it ends. */
export class LiveRecording {
  /** What could not be recorded, each reason once. */
  readonly problems = new Set<string>();
  readonly #recording: Recording = {
    source: { creator: OWN_CREATOR, entries: 0, isCutOff: false, problems: [] },
    traffic: emptyTraffic(),
  };
  readonly #inFlight = new Map<number, (observation: Observation) => void>();
  readonly #writer: HarWriter;

  constructor(file: string) {
    this.#writer = new HarWriter(file);
    this.#attempt(() => this.#writer.append());
  }

  observe(id: number, observation: Observation): void {
    this.#attempt(() => {
      if (observation.type === 'request') this.#begin(id, observation);
      else this.#inFlight.get(id)?.(observation);
    });
    if (observation.type === 'end') this.#inFlight.delete(id);
  }

  finish(): Recording {
    this.#writer.close();
    return this.#recording;
  }

  #begin(id: number, request: Extract<Observation, { type: 'request' }>): void {
    // Other calls are masked and written the same way, but are no part of any conversation.
    const traffic = isMessagesCall(request.method, request.url) ? this.#recording.traffic : emptyTraffic();
    const follow = liveExchange(
      request,
      (event) => {
        fold(traffic, id, event);
        const exchange = event.type === 'done' && traffic.exchanges.at(-1);
        if (!exchange) return;
        this.#writer.append(entryOf(exchange, request.method));
        this.#recording.source.entries++;
      },
      (problem) => this.problems.add(problem),
    );
    this.#inFlight.set(id, follow);
  }

  #attempt(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.problems.add(`The recording is incomplete: ${messageOf(error)}.`);
    }
  }
}
