import { addAbortListener } from 'node:events';
import { posix } from 'node:path';
import type { Checkout, Failure } from '../../../ports/change.ts';
import type { Clock } from '../../../ports/clock.ts';
import type { Log } from '../../../ports/log.ts';
import type { Sandbox, Sandboxes } from '../../../ports/sandbox.ts';
import type { Staging } from '../../../ports/staging.ts';
import type { Redactor } from '../../secrets/redactor.ts';
import { sanitise } from '../../secrets/sanitise.ts';
import { word } from '../recipe/shell.ts';
import { endingOf, succeeded } from './command.ts';

export interface WorkspaceParts {
  sandboxes: Sandboxes;
  staging: Staging;
  redactor: Redactor;
  clock: Clock;
  log: Log;
}

/** How much of a failure's output is shown. */
const TAIL_BYTES = 4096;
const SERVICE_START_MS = 90_000;

/** A sandbox that holds an order's checkouts side by side. */
export class Workspace {
  readonly sandbox: Sandbox;
  /** By folder: what kept a checkout from being ready. */
  readonly unready = new Map<string, Failure>();
  readonly #parts: WorkspaceParts;
  readonly #deadline: number;
  readonly #stopping: Disposable;
  readonly #served = new Map<string, Failure | undefined>();

  constructor(
    parts: WorkspaceParts,
    sandbox: Sandbox,
    { deadline, signal }: { deadline: number; signal: AbortSignal },
  ) {
    this.#parts = parts;
    this.sandbox = sandbox;
    this.#deadline = deadline;
    this.#stopping = addAbortListener(signal, () => void sandbox.kill());
  }

  /** Runs one of the recipe's commands, and says how it failed, if it did. Only a failure's output is fit to show. */
  async attempt(
    { target, recipe }: Checkout,
    command: string,
    { folder = '.', timeoutMs = Number.POSITIVE_INFINITY }: { folder?: string; timeoutMs?: number } = {},
  ): Promise<{ failure?: Failure; output: string }> {
    const { clock, redactor } = this.#parts;
    const result = await this.sandbox.run([...recipe.prelude, command].join('\n'), {
      cwd: posix.join(target.folder, folder),
      timeoutMs: Math.max(1, Math.min(timeoutMs, this.#deadline - clock.now())),
      // More is kept than is shown, so that the cut cannot leave half a secret unrecognised.
      keepBytes: 4 * TAIL_BYTES,
    });
    if (succeeded(result)) return { output: result.output };
    const output = Buffer.from(await redactor.redact(sanitise(result.output).trimEnd()));
    const { blockedHosts } = result;
    const ending =
      result.timedOut && clock.now() >= this.#deadline
        ? 'timed out at change_minutes in beavers.toml'
        : endingOf(result);
    return {
      output: result.output,
      failure: { command, ending, output: output.subarray(-TAIL_BYTES).toString(), blockedHosts },
    };
  }

  /** Runs the commands in turn, and notes the first that fails. */
  async prepare(checkout: Checkout, commands: (string | undefined)[]): Promise<void> {
    for (const command of commands) {
      const failure = command && (await this.attempt(checkout, command)).failure;
      if (failure) return void this.unready.set(checkout.target.folder, failure);
    }
  }

  /** Repositories that name the same service share it. */
  async startServices(checkout: Checkout): Promise<void> {
    const { target, recipe } = checkout;
    for (const { name, command, ready } of recipe.services) {
      if (!this.#served.has(name)) {
        const file = `"$HOME"/services/${word(name)}`;
        const logged = `mkdir -p "$HOME/services"; (${command}\n) >${file}.log 2>&1; touch ${file}.ended`;
        await this.sandbox.serve([...recipe.prelude, logged].join('\n'), target.folder);
        const giveUp = `[ -e ${file}.ended ] || ((SECONDS * 1000 > ${SERVICE_START_MS}))`;
        const waiting = `until (${ready}\n) >/dev/null 2>&1; do if ${giveUp}; then cat ${file}.log; exit 1; fi; sleep 0.05; done`;
        const { failure } = await this.attempt(checkout, waiting, { timeoutMs: 2 * SERVICE_START_MS });
        this.#served.set(name, failure && { ...failure, command: `service ${name}`, ending: 'it did not start' });
      }
      const failure = this.#served.get(name);
      if (failure && !this.unready.has(target.folder)) this.unready.set(target.folder, failure);
    }
  }

  async close(): Promise<void> {
    this.#stopping[Symbol.dispose]();
    await this.sandbox.kill();
  }
}
