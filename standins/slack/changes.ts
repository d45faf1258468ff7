import { EventEmitter } from 'node:events';
import type { StoredMessage } from './workspace.ts';

type Falsy = false | 0 | '' | null | undefined;

/** `message` is a new or edited message; `change` is anything that an observer could see. */
export class Changes extends EventEmitter<{ message: [StoredMessage]; change: [] }> {
  constructor() {
    super();
    this.setMaxListeners(0);
  }

  announce(message: StoredMessage): void {
    this.emit('message', message);
    this.emit('change');
  }

  waitFor<T>(predicate: () => T, timeoutMs: number): Promise<Exclude<T, Falsy>> {
    const { promise, resolve, reject } = Promise.withResolvers<Exclude<T, Falsy>>();
    // Made here, so that its stack points at the caller.
    const timedOut = new Error(`Slack never reached this state: ${predicate}`);
    const timer = setTimeout(reject, timeoutMs, timedOut);
    const evaluate = () => {
      try {
        const result = predicate();
        if (result) resolve(result as Exclude<T, Falsy>);
      } catch (error) {
        reject(error);
      }
    };
    this.on('change', evaluate);
    evaluate();
    return promise.finally(() => {
      clearTimeout(timer);
      this.off('change', evaluate);
    });
  }
}
