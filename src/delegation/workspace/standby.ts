import type { Checkout, Proposal } from '../../../ports/change.ts';
import { branchOf, needsCoder } from '../order/work-order.ts';
import { word } from '../recipe/shell.ts';
import { beginMerge, gitInside, STATUS } from './checkout.ts';
import { openWorkspace } from './open.ts';
import { type PlanParts, planCheckouts } from './plan.ts';
import type { Workspace, WorkspaceParts } from './workspace.ts';

export interface StandbyParts extends WorkspaceParts, PlanParts {
  ceilingMs: number;
  /** How many orders may have a sandbox while they wait. */
  slots: number;
}

/** A sandbox that is ready for a coder's first command. */
export interface Bench {
  checkouts: Checkout[];
  workspace: Workspace;
  /** By folder: the files that the set-up itself left lying about. */
  litter: Map<string, string>;
}

interface Standby {
  bench: Promise<Bench>;
  controller: AbortController;
  lease: NodeJS.Timeout;
}

// After this, the image that it left serves instead, which costs nothing to keep.
const LEASE_MS = 15 * 60_000;
const PING = { cwd: '.', timeoutMs: 10_000, keepBytes: 1 };

/** Sandboxes that start while approval waits. Each serves its own order, once. */
export class Standbys {
  readonly #parts: StandbyParts;
  readonly #waiting = new Map<string, Standby>();
  readonly #ending = new Map<string, Promise<void>>();

  constructor(parts: StandbyParts) {
    this.#parts = parts;
  }

  /** Nothing waits for it. If it fails, the change starts without it and reports the cause then. */
  start(runId: string, proposal: Proposal): void {
    if (this.#waiting.has(runId) || !proposal.targets.some(needsCoder)) return;
    const { clock, ceilingMs, slots } = this.#parts;
    const [oldest] = this.#waiting.keys();
    if (oldest && this.#waiting.size >= slots) void this.drop(oldest);

    const controller = new AbortController();
    const checkouts = planCheckouts(this.#parts, runId, proposal.targets);
    const limits = { deadline: clock.now() + LEASE_MS + ceilingMs, signal: controller.signal };
    const bench = checkouts.then((planned) => this.#open(planned, limits));
    bench.catch(() => {});
    const lease = setTimeout(() => this.drop(runId), LEASE_MS).unref();
    this.#waiting.set(runId, { bench, controller, lease });
  }

  /** The order's standby, if the bases have not moved since it started. Otherwise a new sandbox. */
  async take(runId: string, proposal: Proposal, limits: { deadline: number; signal: AbortSignal }): Promise<Bench> {
    const standby = this.#waiting.get(runId);
    clearTimeout(standby?.lease);
    this.#waiting.delete(runId);
    limits.signal.addEventListener('abort', () => standby?.controller.abort());

    await this.#ending.get(runId);

    const ready = standby?.bench.then(async (bench) => bench.workspace.sandbox.run('true', PING).then(() => bench));
    const [checkouts, bench] = await Promise.all([
      planCheckouts(this.#parts, runId, proposal.targets),
      // Even one that is out of date is waited for, since it may be building the image that the next one needs.
      ready?.catch(() => undefined),
    ]).catch(async (error) => {
      await this.#end(standby);
      throw error;
    });
    // As text, since one order has been through the database, which drops what is undefined.
    if (bench && JSON.stringify(bench.checkouts) === JSON.stringify(checkouts)) return bench;
    await this.#end(standby);
    return this.#open(checkouts, limits);
  }

  /** Ends a standby that was not taken, and what was staged for it. */
  async drop(runId: string): Promise<void> {
    const standby = this.#waiting.get(runId);
    if (!standby) return;
    this.#waiting.delete(runId);
    const ending = this.#end(standby)
      .then(() => this.#parts.staging.discard(runId))
      .catch((error) => this.#parts.log.warn('A waiting sandbox was not cleared away', error));
    this.#ending.set(runId, ending);
    await ending;
    this.#ending.delete(runId);
  }

  async dropAll(): Promise<void> {
    await Promise.all([...this.#waiting.keys()].map((runId) => this.drop(runId)));
    await Promise.all(this.#ending.values());
  }

  async #end(standby: Standby | undefined): Promise<void> {
    clearTimeout(standby?.lease);
    standby?.controller.abort();
    await standby?.bench.then(({ workspace }) => workspace.close()).catch(() => {});
  }

  async #open(checkouts: Checkout[], limits: { deadline: number; signal: AbortSignal }) {
    const at = checkouts.map((checkout): [Checkout, string] => [checkout, checkout.start]);
    const workspace = await openWorkspace(this.#parts, { at, ...limits });
    try {
      const litter = new Map<string, string>();
      for (const checkout of checkouts) {
        await workspace.startServices(checkout);
        const status = await gitInside(workspace.sandbox, checkout, [
          `git branch -M ${word(branchOf(checkout.target))}`,
          STATUS,
        ]);
        litter.set(checkout.target.folder, status);
        await beginMerge(workspace.sandbox, this.#parts.staging, checkout);
      }
      return { checkouts, workspace, litter };
    } catch (error) {
      await workspace.close();
      throw error;
    }
  }
}
