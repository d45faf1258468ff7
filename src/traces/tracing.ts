import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Log } from '../../ports/log.ts';
import type { RunStore } from '../../ports/run.ts';
import type { RecordedEvent } from '../../ports/run-event.ts';
import type { SpanSink } from '../../ports/traces.ts';
import { rootSpan, stageSpans } from './spans.ts';
import { stagesOf } from './stages.ts';

interface TracingParts {
  runs: Pick<RunStore, 'get'>;
  historyOf(runId: string): Promise<RecordedEvent[]>;
  sink: SpanSink;
  content: boolean;
  log: Log;
}

// Time for another replica to store its part of a stage.
const GATHER_MS = 500;
const CLOSE_MS = 2000;

const isEnding = ({ event }: RecordedEvent) => event.type === 'state' && ['done', 'dead'].includes(event.state);

/**
 * Spans are built from stored events, after the fact, by the process that ended each stage. So no span is ever open in
 * memory, a request waits for none, and a trace is whole however many processes had a hand in it.
 */
export class Tracing {
  readonly #parts: TracingParts;
  #moves: RecordedEvent[] = [];
  #sent: Promise<void> = Promise.resolve();

  constructor(parts: TracingParts) {
    this.#parts = parts;
  }

  stored(batch: readonly RecordedEvent[]): void {
    for (const recorded of batch) {
      if (recorded.event.type === 'state' && this.#moves.push(recorded) === 1)
        setTimeout(() => this.#send(), GATHER_MS).unref();
    }
  }

  async close(): Promise<void> {
    const closed = this.#send().then(() => this.#parts.sink.close());
    const late = await Promise.race([closed, sleep(CLOSE_MS, true, { ref: false })]);
    if (late) this.#parts.log.warn('The last traces were not delivered. Check OTEL_EXPORTER_OTLP_ENDPOINT.');
  }

  #send(): Promise<void> {
    const byRun = Map.groupBy(this.#moves, ({ runId }) => runId);
    this.#moves = [];
    this.#sent = this.#sent.then(async () => {
      for (const [runId, moves] of byRun) {
        await this.#trace(runId, moves).catch((error) => this.#parts.log.warn('A trace could not be built', error));
        // Requests come first.
        await sleep(0);
      }
    });
    return this.#sent;
  }

  async #trace(runId: string, moves: RecordedEvent[]): Promise<void> {
    const { runs, historyOf, sink, content } = this.#parts;
    const [run, history] = await Promise.all([runs.get(runId), historyOf(runId)]);
    if (!run) return;
    const isOurs = (move: RecordedEvent) => moves.some((ours) => isDeepStrictEqual(ours, move));
    for (const [index, stage] of stagesOf(history).entries()) {
      if (isOurs(stage.end)) stageSpans(run, stage, index, content).forEach(sink.send);
    }
    // A dead letter may never be taken up again, so its root does not wait for that.
    const ending = history.find(isEnding);
    if (ending && isOurs(ending)) sink.send(rootSpan(run, history, ending.at, content));
  }
}
