import { randomBytes } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Template } from './confinement.ts';
import { firewall, type Network, validateNetwork } from './egress.ts';
import { bootMachine, type Machine } from './machine.ts';
import { refusal } from './replies.ts';

export interface TeamSettings {
  /** How many sandboxes may run at once. */
  concurrency: number;
  createsPerSecond: number;
  maxLifetimeMs: number;
  /** By name. */
  templates: Record<string, Template>;
  /** All the internet there is: host names that sandboxes find on port 80, and the local servers that answer. */
  sites: Record<string, string>;
}

export interface NewSandbox {
  templateID: string;
  /** In seconds. */
  timeout?: number;
  metadata?: Record<string, string>;
  network?: Network;
  allow_internet_access?: boolean;
}

export interface LiveSandbox {
  id: string;
  /** The name of the template or snapshot that it started from. */
  template: string;
  metadata: Record<string, string>;
  network: Network;
  accessToken: string;
  startedAt: Date;
  endAt: Date;
}

interface Running {
  sandbox: LiveSandbox;
  template: Template;
  machine: Machine;
  expiry?: NodeJS.Timeout;
}

export const TEAM_SLUG = 'stand-in';
const DEFAULT_TIMEOUT_SECONDS = 300;

export const newId = () => randomBytes(10).toString('hex');

/** A template may be written as `team/name:tag`. */
function bareName(reference: string): string {
  const name = new RegExp(`^(?:${TEAM_SLUG}/)?([a-z0-9_-]+)(?::default)?$`).exec(reference.toLowerCase())?.[1];
  if (!name) throw refusal(400, `Invalid template reference: ${reference}`);
  return name;
}

/** One customer's sandboxes and snapshots, under the limits of its plan. */
export class Team {
  readonly #settings: TeamSettings;
  readonly #folder = mkdtempSync(join(tmpdir(), 'e2b-'));
  readonly #running = new Map<string, Running>();
  readonly #snapshots = new Map<string, { template: Template; disk: string }>();
  readonly #unfinished = new Set<Promise<unknown>>();
  #recentCreates: number[] = [];
  #booting = 0;

  constructor(settings: TeamSettings) {
    this.#settings = settings;
  }

  get sandboxes(): LiveSandbox[] {
    return [...this.#running.values()].map(({ sandbox }) => sandbox);
  }

  get snapshots(): string[] {
    return [...this.#snapshots.keys()];
  }

  find(id: string): Running | undefined {
    return this.#running.get(id);
  }

  async create(wanted: NewSandbox): Promise<LiveSandbox> {
    const { concurrency, maxLifetimeMs, templates } = this.#settings;
    const { timeout = DEFAULT_TIMEOUT_SECONDS, metadata = {} } = wanted;
    this.#countCreate();
    const name = bareName(wanted.templateID);
    const snapshot = this.#snapshots.get(name);
    const template = snapshot?.template ?? templates[name];
    if (!template) throw refusal(404, `template '${name}' not found`);
    if (timeout <= 0) throw refusal(400, 'Timeout must be greater than 0');
    if (timeout * 1000 > maxLifetimeMs) {
      throw refusal(400, `Timeout cannot be greater than ${maxLifetimeMs / 3_600_000} hours`);
    }
    // A snapshot carries no network settings: a sandbox made from one is as open as its own request says.
    const network = { ...wanted.network, ...(wanted.allow_internet_access === false && { denyOut: ['0.0.0.0/0'] }) };
    validateNetwork(network);
    if (this.#running.size + this.#booting >= concurrency) {
      throw refusal(429, `you have reached the maximum number of concurrent E2B sandboxes (${concurrency})`);
    }
    const now = new Date();
    const sandbox = {
      id: newId(),
      template: name,
      metadata,
      network,
      accessToken: newId(),
      startedAt: now,
      endAt: now,
    };
    await this.#track(this.#boot(sandbox, template, snapshot?.disk));
    this.setTimeout(sandbox.id, timeout);
    return sandbox;
  }

  /** Past the plan's longest life, the time is cut short without a word. */
  setTimeout(id: string, seconds: number): void {
    const running = this.#require(id);
    const { sandbox } = running;
    const latest = sandbox.startedAt.getTime() + this.#settings.maxLifetimeMs;
    sandbox.endAt = new Date(Math.min(Date.now() + seconds * 1000, latest));
    clearTimeout(running.expiry);
    running.expiry = setTimeout(() => this.kill(id), Math.max(0, sandbox.endAt.getTime() - Date.now()));
  }

  async kill(id: string): Promise<void> {
    const { machine, expiry } = this.#require(id);
    this.#running.delete(id);
    clearTimeout(expiry);
    await this.#track(machine.stop());
  }

  /** Files only, where E2B also keeps processes. A name that is taken gets the new contents. */
  async snapshot(id: string, reference: string): Promise<string> {
    const name = bareName(reference);
    const { machine, template } = this.#require(id);
    const disk = join(this.#folder, `${newId()}.tar`);
    await this.#track(machine.saveDisk(disk));
    this.#snapshots.set(name, { template, disk });
    return name;
  }

  deleteSnapshot(reference: string): void {
    const name = bareName(reference);
    if (!this.#snapshots.has(name)) throw refusal(404, `template '${name}' not found`);
    if (this.sandboxes.some(({ template }) => template === name)) {
      throw refusal(400, `cannot delete template '${name}' because there are running sandboxes using it`);
    }
    this.#snapshots.delete(name);
  }

  async close(): Promise<void> {
    while (this.#unfinished.size + this.#running.size > 0) {
      await Promise.allSettled([...this.#unfinished, ...this.sandboxes.map(({ id }) => this.kill(id))]);
    }
    await rm(this.#folder, { recursive: true, force: true });
  }

  async #boot(sandbox: LiveSandbox, template: Template, disk: string | undefined): Promise<void> {
    const { sites } = this.#settings;
    this.#booting++;
    const machine = await bootMachine({
      folder: join(this.#folder, sandbox.id),
      template,
      disk,
      siteNames: Object.keys(sites),
      firewall: firewall(sandbox.network, sites),
    }).finally(() => this.#booting--);
    this.#running.set(sandbox.id, { sandbox, template, machine });
  }

  #countCreate(): void {
    this.#recentCreates = this.#recentCreates.filter((time) => time > Date.now() - 1000);
    if (this.#recentCreates.length >= this.#settings.createsPerSecond) {
      throw refusal(429, 'Rate limit exceeded', { 'retry-after': '1' });
    }
    this.#recentCreates.push(Date.now());
  }

  #require(id: string): Running {
    const running = this.find(id);
    if (!running) throw refusal(404, `Sandbox "${id}" doesn't exist or you don't have access to it`);
    return running;
  }

  #track(work: Promise<void>): Promise<void> {
    this.#unfinished.add(work);
    return work.finally(() => this.#unfinished.delete(work));
  }
}
