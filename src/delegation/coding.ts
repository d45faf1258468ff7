import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import type { Candidate, Proposal } from '../../ports/change.ts';
import type { Clock } from '../../ports/clock.ts';
import type { Coder, CoderRun, Shell } from '../../ports/coder.ts';
import type { CoderWork } from '../../ports/run.ts';
import type { Emit } from '../../ports/run-event.ts';
import type { Staging } from '../../ports/staging.ts';
import { prompt } from '../agent/prompts.ts';
import { addUsage, NO_USAGE } from '../agent/usage.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { sanitise } from '../secrets/sanitise.ts';
import { briefFor } from './brief.ts';
import { takeOut } from './workspace/checkout.ts';
import { endingOf } from './workspace/command.ts';
import type { Bench, Standbys } from './workspace/standby.ts';

export interface CodingParts {
  coder: Coder;
  standbys: Standbys;
  staging: Staging;
  redactor: Redactor;
  clock: Clock;
  ceilingMs: number;
}

export interface Watch {
  emit: Emit;
  /** Aborts when a person stops the run. */
  signal: AbortSignal;
}

const OUTPUT_BYTES = 12_000;
const COMMAND_MS = 10 * 60_000;
// Held back from the coder, so that its commits can be checked within the ceiling.
const CHECKS_SHARE = 0.2;
const REPAIRS = 2;

/** A coder's one run: its sandbox and its conversation, which last until the checks have nothing more to tell it. */
export class Coding {
  work: CoderWork = { report: '', usage: NO_USAGE };
  /** For the whole change, the checks included. */
  readonly deadline: number;
  readonly #coderDeadline: number;
  readonly #parts: CodingParts;
  readonly #watch: Watch;
  #bench: Bench | undefined;
  #run: CoderRun | undefined;
  #repairs = 0;
  #refs: Candidate['refs'][] = [];

  constructor(parts: CodingParts, watch: Watch) {
    this.#parts = parts;
    this.#watch = watch;
    this.deadline = parts.clock.now() + parts.ceilingMs;
    this.#coderDeadline = this.deadline - parts.ceilingMs * CHECKS_SHARE;
  }

  get mayRepair(): boolean {
    return this.#repairs < REPAIRS && this.#parts.clock.now() < this.#coderDeadline;
  }

  /** Brings the coder's commits to the host, where nothing about them is trusted yet. Rejects if it did not finish. */
  async begin(runId: string, proposal: Proposal): Promise<Candidate[]> {
    const { coder, staging } = this.#parts;
    const { emit, signal } = this.#watch;
    emit({ type: 'step', text: 'Setting up a sandbox' });
    const bench = await this.#takeBench(runId, proposal);
    this.#bench = bench;
    await coder.prepare();

    // The primary comes last, so that its variables win.
    const checkouts = bench.checkouts.toSorted((a, b) => a.target.item.role.localeCompare(b.target.item.role));
    const home = checkouts.at(-1)?.target.folder ?? '.';
    const brief = await briefFor(staging, proposal.order, { ...bench, home, unready: bench.workspace.unready });
    const shell = this.#shell(
      bench,
      home,
      checkouts.flatMap(({ recipe }) => recipe.prelude),
    );
    emit({ type: 'step', text: 'The coder is working' });
    this.#run = coder.begin({ instructions: prompt('coder'), shell, deadline: this.#coderDeadline, emit, signal });
    return this.#ask(brief);
  }

  /** Undefined when the coder committed nothing more. */
  async repair(request: string): Promise<Candidate[] | undefined> {
    this.#repairs++;
    this.#watch.emit({ type: 'step', text: 'The coder is looking at what failed' });
    const before = this.#refs;
    const candidates = await this.#ask(request);
    return isDeepStrictEqual(this.#refs, before) ? undefined : candidates;
  }

  async end(): Promise<void> {
    await Promise.all([this.#run?.end(), this.#bench?.workspace.close()]);
  }

  async #takeBench(runId: string, proposal: Proposal): Promise<Bench> {
    const { standbys, clock } = this.#parts;
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), this.#coderDeadline - clock.now());
    try {
      const signal = AbortSignal.any([this.#watch.signal, late.signal]);
      return await standbys.take(runId, proposal, { deadline: this.deadline, signal });
    } catch (error) {
      if (!late.signal.aborted) throw error;
      throw new Error('The set-up reached the time limit (`change_minutes` in beavers.toml).');
    } finally {
      clearTimeout(timer);
    }
  }

  async #ask(message: string): Promise<Candidate[]> {
    const unfinished = await this.#tell(message);
    if (unfinished) throw new Error(`The coder did not finish. ${unfinished}`);
    const candidates = await this.#takeOut();
    if (!candidates.some(({ leftUncommitted }) => leftUncommitted)) return candidates;
    return (await this.#tell(prompt('uncommitted'))) ? candidates : this.#takeOut();
  }

  async #tell(message: string): Promise<string | undefined> {
    if (!this.#run) throw new Error('The coder has not begun.');
    const { report, usage, unfinished } = await this.#run.tell(message);
    const reports = [this.work.report, report].filter(Boolean);
    this.work = { report: reports.join('\n\nLater: '), usage: addUsage(this.work.usage, usage) };
    return unfinished;
  }

  async #takeOut(): Promise<Candidate[]> {
    if (!this.#bench) throw new Error('The coder has not begun.');
    const { checkouts, workspace, litter } = this.#bench;
    const candidates = await Promise.all(
      checkouts.map((each) =>
        takeOut(workspace.sandbox, this.#parts.staging, each, litter.get(each.target.folder) ?? ''),
      ),
    );
    this.#refs = candidates.map(({ refs }) => refs);
    return candidates;
  }

  #shell({ workspace }: Bench, cwd: string, prelude: string[]): Shell {
    const { clock, redactor } = this.#parts;
    // Commands share one checkout, and models write them in the order that they should run.
    const oneAtATime = pLimit(1);
    return {
      description: "Run a command. It starts in the primary repository's checkout.",
      run: (command) =>
        oneAtATime(async () => {
          const timeoutMs = Math.max(1, Math.min(COMMAND_MS, this.#coderDeadline - clock.now()));
          const options = { cwd, timeoutMs, keepBytes: OUTPUT_BYTES };
          const result = await workspace.sandbox.run([...prelude, command].join('\n'), options);
          const cut = result.droppedBytes
            ? `[cut: the first ${result.droppedBytes} bytes. Use head, sed or grep]\n`
            : '';
          const output = redactor.redactKnown(sanitise(result.output)).trimEnd();
          return `${cut}${output}\n[${endingOf(result)}]`.trimStart();
        }),
    };
  }
}
