import { randomUUID } from 'node:crypto';
import {
  type Sandbox,
  type SandboxNetworkOpts,
  SandboxNotFoundError,
  SandboxNotRunningError,
} from '@e2b/code-interpreter';
import { startTimer } from '../sandboxing/timer.ts';
import type { Installation } from './installation.ts';
import { type Lease, takeLease } from './leases.ts';
import type { Service } from './service.ts';
import type { FullSettings } from './settings.ts';

export interface Account {
  service: Service;
  settings: FullSettings;
  installation: Installation;
}

const RENEWALS_PER_LEASE = 4;
const LIFETIME_OVER = 'its lifetime is over';
const ENDED_BY_E2B =
  "E2B ended it. Either it reached the longest life that your plan allows, it was killed in E2B's dashboard, or " +
  'Beavers could not reach E2B to renew it';

/** A VM is never given more time than this at once, so E2B itself ends one that Beavers has lost. */
const nextTimeoutMs = ({ expiresAt }: Lease, { leaseMs }: FullSettings) =>
  Math.max(1, Math.min(leaseMs, expiresAt - Date.now()));

/** Rejects with the SDK's own errors. */
export function createMachine(account: Account, template: string, network: SandboxNetworkOpts, lifetimeMs: number) {
  const { service, settings, installation } = account;
  return service.patiently(async () => {
    const lease = takeLease(installation, settings.locks, lifetimeMs);
    try {
      const vm = await service.api.create(template, {
        metadata: lease.labels,
        timeoutMs: nextTimeoutMs(lease, settings),
        lifecycle: { onTimeout: 'kill' },
        network,
        // The SDK repeats a create after a gateway's error, when the first may have worked.
        idempotencyKey: randomUUID(),
      });
      return new Machine(vm, lease, account);
    } catch (error) {
      lease.release();
      throw error;
    }
  });
}

/** One VM, kept alive until it is ended or its lifetime is over. */
export class Machine {
  readonly #vm: Sandbox;
  readonly #lease: Lease;
  readonly #service: Service;
  readonly #death = new AbortController();
  readonly #timers: NodeJS.Timeout[];
  #ending: Promise<void> | undefined;

  constructor(vm: Sandbox, lease: Lease, { service, settings }: Account) {
    this.#vm = vm;
    this.#lease = lease;
    this.#service = service;
    // A lease outlasts a few failed renewals.
    const renew = () =>
      this.use('renew a sandbox', (_, signal) => vm.setTimeout(nextTimeoutMs(lease, settings), { signal })).catch(
        () => {},
      );
    this.#timers = [
      setInterval(renew, settings.leaseMs / RENEWALS_PER_LEASE).unref(),
      startTimer(() => this.end(LIFETIME_OVER), lease.expiresAt - Date.now()).unref(),
    ];
  }

  /** Calls the SDK, waits out its 429s and explains its failures. `signal` is aborted when the VM dies. */
  async use<T>(doing: string, call: (vm: Sandbox, signal: AbortSignal) => Promise<T>): Promise<T> {
    const { signal } = this.#death;
    try {
      return await this.#service.patiently(() => call(this.#vm, signal), signal);
    } catch (error) {
      if (error instanceof SandboxNotRunningError || error instanceof SandboxNotFoundError) {
        await this.end(Date.now() < this.#lease.expiresAt ? ENDED_BY_E2B : LIFETIME_OVER);
      }
      signal.throwIfAborted();
      throw this.#service.explain(error, doing);
    }
  }

  assertAlive(): void {
    this.#death.signal.throwIfAborted();
  }

  /** Never rejects: a VM that E2B could not be told to kill is no longer renewed, and the next reaping finds it. */
  end(reason: string): Promise<void> {
    this.#death.abort(new Error(`The sandbox is dead: ${reason}.`));
    for (const timer of this.#timers) clearTimeout(timer);
    this.#ending ??= this.#service.patiently(() => this.#vm.kill()).then(this.#lease.release, this.#lease.release);
    return this.#ending;
  }
}
