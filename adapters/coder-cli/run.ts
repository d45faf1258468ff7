import { addAbortListener } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Assignment, CoderReply, CoderRun } from '../../ports/coder.ts';
import type { TokenCount } from '../../ports/model.ts';
import type { Usage } from '../../ports/run.ts';
import { startTimer } from '../sandboxing/timer.ts';
import { bashInput, runCommand } from './bash-tool.ts';
import type { Launch, Session } from './cli.ts';
import { messageOf } from './explain.ts';
import { CliMeter } from './metering.ts';
import type { CoderSettings } from './settings.ts';
import { addTokens, type ModelTurn, noTokens } from './turn.ts';
import { msSince } from './waiting.ts';

const MAX_REPORT_LENGTH = 20_000;
const OUT_OF_TIME = 'It reached its time limit (`change_minutes` in beavers.toml).';
const STOPPED = 'It was stopped.';
const GO_ON = 'Your last answer broke off. Go on from where you were.';
/** One for each time that a message's work may be taken up again. */
const RESUME_AFTER_MS = [500, 2000];

type OpenSession = Session & { salvage(): void };
type Open = (parts: Omit<Launch, 'program' | 'folder'>, stopped: AbortSignal) => Promise<OpenSession>;

const noUsage = (): Usage => ({ ...noTokens(), toolCalls: 0, cost: 0 });

/** One conversation with one process, within its limits. Whatever leaves a message unfinished ends the process too. */
export class CliRun implements CoderRun {
  readonly #assignment: Assignment;
  readonly #settings: CoderSettings;
  readonly #open: Open;
  readonly #meter: CliMeter;
  readonly #stopped = new AbortController();
  readonly #stopWatching: () => void;
  #session?: Promise<OpenSession>;
  #closed?: Promise<void>;
  #unfinished?: string;
  /** Resolves with the problem, if the answer broke off. */
  #answered = Promise.withResolvers<string | undefined>();
  #usage = noUsage();
  #report = '';
  #turns = 0;
  #turnStarted = 0;
  #wantsAnotherTurn = false;
  /** Asked for by the model, and not yet finished. */
  #commandsDue = 0;

  constructor(assignment: Assignment, settings: CoderSettings, open: Open) {
    this.#assignment = assignment;
    this.#settings = settings;
    this.#open = open;
    this.#meter = new CliMeter(assignment.emit.meter, settings.cost);
    const timer = startTimer(() => this.#stop(OUT_OF_TIME), Math.max(0, assignment.deadline - Date.now()));
    const listener = addAbortListener(assignment.signal, () => this.#stop(STOPPED));
    this.#stopWatching = () => {
      clearTimeout(timer);
      listener[Symbol.dispose]();
    };
  }

  async tell(message: string): Promise<CoderReply> {
    this.#usage = noUsage();
    this.#report = '';
    await this.#converse(message).catch((error) => this.#stop(messageOf(error)));
    await this.#meter.recorded();
    // `end` reports a failure to clean up.
    await this.#closed?.catch(() => {});
    return { report: this.#report, usage: { ...this.#usage }, unfinished: this.#unfinished };
  }

  async end(): Promise<void> {
    this.#stop(STOPPED);
    await this.#closed;
  }

  async #converse(message: string): Promise<void> {
    let problem = await this.#say(message);
    for (const ms of RESUME_AFTER_MS) {
      if (!problem) return;
      await sleep(ms, undefined, { signal: this.#stopped.signal });
      problem = await this.#say(GO_ON);
    }
    if (problem) this.#stop(problem);
  }

  async #say(message: string): Promise<string | undefined> {
    if (this.#assignment.signal.aborted) this.#stop(STOPPED);
    if (Date.now() >= this.#assignment.deadline) this.#stop(OUT_OF_TIME);
    if (this.#turns >= this.#settings.maxTurns) this.#stopOutOfTurns();
    if (this.#unfinished) return;
    this.#answered = Promise.withResolvers();
    this.#session ??= this.#start();
    const session = await this.#session;
    if (!this.#unfinished) await this.#meter.admitNext();
    if (this.#unfinished) return;
    this.#turnStarted = performance.now();
    session.send(message);
    const problem = await this.#answered.promise;
    if (!this.#unfinished) session.salvage();
    return problem;
  }

  #start(): Promise<OpenSession> {
    const { instructions, shell } = this.#assignment;
    const bash = { description: shell.description, run: (command: string) => this.#runCommand(command) };
    const listener = {
      turn: (turn: ModelTurn, tokens: TokenCount) => this.#countTurn(turn, tokens),
      spent: (tokens: TokenCount) => this.#countTokens(tokens),
      answered: () => this.#answered.resolve(undefined),
      brokeOff: (problem: string) => this.#answered.resolve(problem),
      failed: (problem: string) => this.#stop(problem),
    };
    return this.#open({ instructions, bash, listener }, this.#stopped.signal);
  }

  async #runCommand(command: string) {
    const { signal } = this.#stopped;
    if (!signal.aborted) this.#usage.toolCalls++;
    const result = await runCommand(this.#assignment, command, signal);
    this.#turnStarted = performance.now();
    this.#commandsDue--;
    this.#checkTurns();
    await this.#checkSpend();
    // Given a result, the CLI would call the model once more.
    if (signal.aborted) await this.#closed?.catch(() => {});
    return result;
  }

  #countTurn({ text, bashInputs, calledTools }: ModelTurn, tokens: TokenCount): void {
    this.#countTokens(tokens);
    this.#report = text.slice(0, MAX_REPORT_LENGTH);
    this.#turns++;
    this.#wantsAnotherTurn = calledTools;
    this.#commandsDue += bashInputs.filter((input) => bashInput.safeParse(input).success).length;
    this.#checkTurns();
    void this.#checkSpend();
  }

  #countTokens(tokens: TokenCount): void {
    const usage = this.#usage;
    const cost = this.#settings.cost(tokens) ?? null;
    addTokens(usage, tokens);
    this.#meter.used(tokens);
    usage.cost = cost === null || usage.cost === null ? null : usage.cost + cost;
    const model = this.#settings.model.name;
    this.#assignment.emit({ type: 'turn', model, tokens, cost, ms: msSince(this.#turnStarted) });
    this.#turnStarted = performance.now();
  }

  /** The last turn's commands still run, since one of them may be the commit. */
  #checkTurns(): void {
    const left = this.#settings.maxTurns - this.#turns;
    if (left < 0 || (left === 0 && this.#wantsAnotherTurn && this.#commandsDue <= 0)) this.#stopOutOfTurns();
  }

  /** The CLI calls the model again once it has the result of a turn's last command. */
  async #checkSpend(): Promise<void> {
    if (this.#unfinished || !this.#wantsAnotherTurn || this.#commandsDue > 0) return;
    await this.#meter.admitNext().catch((error) => this.#stop(messageOf(error)));
  }

  #stopOutOfTurns(): void {
    this.#stop(`It used all ${this.#settings.maxTurns} turns (\`coder_turns\` in beavers.toml).`);
  }

  #stop(reason: string): void {
    if (this.#unfinished) return;
    this.#unfinished = reason;
    this.#stopWatching();
    this.#stopped.abort(new Error(reason));
    this.#closed = this.#session?.then(
      (session) => session.close(),
      () => {},
    );
    this.#closed?.catch(() => {});
    this.#answered.resolve(undefined);
  }
}
