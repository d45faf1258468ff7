import type { Run } from '../../ports/run.ts';
import type { RunEvent } from '../../ports/run-event.ts';
import { counted } from '../text.ts';

/** The states that can take minutes. Any other ends in a moment. */
const SLOW: Record<string, string | undefined> = {
  answering: 'answer',
  reviewing: 'answer',
  coding: 'change',
  checking: 'change',
  repairing: 'change',
  curating: 'memory update',
  due: 'unattended task',
};
/** A run is moved to these while it still waits for a worker. */
const ENTERED_IDLE = ['reviewing', 'curating', 'due'];

/** Follows the events, to say what a stop is waiting for. */
export class UnderWay {
  readonly #kinds = new Map<string, string>();

  hear({ id, state }: Run, event: RunEvent): void {
    const isMove = event.type === 'state';
    const kind = isMove && ENTERED_IDLE.includes(event.state) ? undefined : SLOW[isMove ? event.state : state.is];
    if (kind) this.#kinds.set(id, kind);
    else if (isMove) this.#kinds.delete(id);
  }

  /** Such as "1 change and 2 answers". Empty when nothing slow is running. */
  describe(): string {
    const byKind = Map.groupBy(this.#kinds.values(), (kind) => kind);
    return new Intl.ListFormat('en-GB').format([...byKind].map(([kind, { length }]) => counted(length, kind)));
  }
}
