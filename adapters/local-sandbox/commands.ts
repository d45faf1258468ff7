import type { EventEmitter } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CommandOptions, CommandResult, SandboxLimits } from '../../ports/sandbox.ts';
import { limitLine } from '../sandboxing/limit-line.ts';
import { OutputTail } from '../sandboxing/output-tail.ts';
import { inWorkspace } from '../sandboxing/paths.ts';
import { startTimer } from '../sandboxing/timer.ts';
import type { Confinement, Launch } from './confinement.ts';

/** Lines for the output of every command that is running. */
export type News = EventEmitter<{ line: [string] }>;

const MAX_NEWS_LINES = 5;
const CROSS_DEVICE = /cross-device link/i;
const USE_MV = '[sandbox] Not every folder can be renamed in place here. Use `mv`, which then copies it.';

/** Runs a sandbox's commands and services. */
export class Commands {
  readonly #folder: string;
  readonly #confinement: Confinement;
  readonly #limits: SandboxLimits;
  readonly #sourceNews: News | undefined;
  /** A service has no output of its own, so the next command tells of its end. */
  readonly #news: string[] = [];
  #count = 0;
  #active = 0;

  constructor(folder: string, confinement: Confinement, limits: SandboxLimits, sourceNews?: News) {
    this.#folder = folder;
    this.#confinement = confinement;
    this.#limits = limits;
    this.#sourceNews = sourceNews;
  }

  get idle(): boolean {
    return this.#active === 0;
  }

  async run(command: string, { cwd, timeoutMs, keepBytes }: CommandOptions): Promise<CommandResult> {
    const tail = new OutputTail(keepBytes);
    const job = await this.#launch(command, cwd, (chunk) => tail.add(chunk));
    const heard = new Set<string>();
    const hear = (line: string) => heard.size < MAX_NEWS_LINES && heard.add(line);
    this.#sourceNews?.on('line', hear);
    let killed = false;
    const timer = startTimer(() => {
      killed = true;
      job.kill();
    }, timeoutMs);
    const { exitCode, blockedHosts, passedLimits } = await job.ended.finally(() => {
      clearTimeout(timer);
      this.#sourceNews?.off('line', hear);
    });
    if (blockedHosts.length > 0) {
      tail.addLine(
        `[sandbox] Blocked ${blockedHosts.join(', ')}. To allow a host, add it to [sandbox] hosts in beavers.toml.`,
      );
    }
    if (exitCode !== 0 && CROSS_DEVICE.test(tail.read().output)) tail.addLine(USE_MV);
    for (const line of [...heard, ...this.#news.splice(0)]) tail.addLine(line);
    for (const limit of passedLimits) tail.addLine(limitLine(limit, this.#limits));
    return { exitCode, timedOut: killed && exitCode !== 0, blockedHosts, ...tail.read() };
  }

  async serve(command: string, cwd: string): Promise<void> {
    const { ended } = await this.#launch(command, cwd);
    ended.then(
      ({ passedLimits }) =>
        this.#news.push(...passedLimits.map((limit) => `${limitLine(limit, this.#limits)} It was a service.`)),
      () => {},
    );
  }

  async #launch(command: string, cwd: string, onOutput?: Launch['onOutput']) {
    if (command.includes('\0')) throw new Error('A command cannot hold a NUL character.');
    const launch = { id: String(++this.#count), cwd: inWorkspace(this.#confinement.workspace, cwd), onOutput };
    // In a file, a command has no length limit and passes through no quoting.
    const script = join(this.#folder, launch.id);
    writeFileSync(script, command);
    const job = await this.#confinement.launch(launch);
    this.#active++;
    return {
      ended: job.ended.finally(() => {
        this.#active--;
        if (onOutput) rmSync(script, { force: true });
      }),
      kill() {
        // Bubblewrap killed in its first moments may leave a child, which then finds nothing to run.
        rmSync(script, { force: true });
        job.kill();
      },
    };
  }
}
