import { setMaxListeners } from 'node:events';
import type { ModelMessage, ToolResultPart } from 'ai';
import type { Model } from '../../ports/model.ts';
import type { Usage } from '../../ports/run.ts';
import type { Emit } from '../../ports/run-event.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { SpendRefusal } from '../spend/refusal.ts';
import { hasImages, withoutImages } from './images.ts';
import { callTool, type Tool } from './tool.ts';
import { type Turn, type TurnRequest, takeTurn } from './turn.ts';
import { addUsage, NO_USAGE } from './usage.ts';

export interface LoopRequest {
  model: Model;
  redactor: Redactor;
  emit: Emit;
  instructions: string;
  messages: ModelMessage[];
  tools: readonly Tool[];
  maxTurns: number;
  maxMs: number;
  /** Asks for a last word at either limit. It counts as a turn, and fits inside the time. */
  wrapUp?: string;
  /** Checked after each turn's tool calls. */
  shouldPause?(): boolean;
  /** Ends the loop at once. */
  signal?: AbortSignal;
  /** Hears all that the model has written so far. */
  onDraft?(text: string): void;
  /** What a person has added meanwhile. Asked before each turn, and again before an answer is taken as final. */
  steer?(): Promise<string[]>;
}

export type Ending =
  { is: 'answered' | 'cut short' | 'paused' | 'out of turns' | 'out of time' } | { is: 'failed'; problem: string };

export interface LoopResult {
  ending: Ending;
  /** What the model said in its last turn. */
  text: string;
  messages: ModelMessage[];
  usage: Usage;
}

const MAX_CALLS_PER_TURN = 25;
const since = (started: number) => Math.round((performance.now() - started) * 10) / 10;
const wrapUpMs = (maxMs: number) => Math.min(maxMs / 5, 60_000);
const problemOf = (model: Model, error: unknown) =>
  (error instanceof SpendRefusal ? error : model.explain(error)).message;

/**
 * The one loop behind the front agent, the coder and the curator. It reports failure, and throws only when unattended
 * work meets a spend cap, which no retry would get past.
 */
export async function runLoop(request: LoopRequest): Promise<LoopResult> {
  const { maxMs, wrapUp } = request;
  const transcript = new Transcript(request);
  const stops = request.signal ? [request.signal] : [];
  const timers: NodeJS.Timeout[] = [];
  const deadline = (ms: number) => {
    const clock = new AbortController();
    timers.push(setTimeout(() => clock.abort(), ms));
    return AbortSignal.any([clock.signal, ...stops]);
  };
  const end = deadline(maxMs);
  const working = wrapUp ? deadline(maxMs - wrapUpMs(maxMs)) : end;
  setMaxListeners(0, working);
  try {
    const ending = await work(request, transcript, working);
    if (wrapUp && (ending.is === 'out of turns' || ending.is === 'out of time') && !end.aborted) {
      transcript.messages.push({ role: 'user', content: wrapUp });
      // If this fails too, the caller still has the limit to report, and what was read.
      await transcript.turn(end, false).catch(() => {});
    }
    return transcript.result(ending);
  } finally {
    timers.forEach(clearTimeout);
  }
}

async function work(
  { maxTurns, wrapUp, model, shouldPause }: LoopRequest,
  transcript: Transcript,
  signal: AbortSignal,
): Promise<Ending> {
  try {
    await transcript.listen();
    for (let turns = wrapUp ? maxTurns - 1 : maxTurns; turns > 0; turns--) {
      const turn = await transcript.turn(signal, true);
      if (turn.calls.length > 0) await transcript.answerCalls(turn, signal);
      if (shouldPause?.()) return { is: 'paused' };
      // With no turn left to act on it, a reply is better left to get a run of its own.
      const steered = turns > 1 && !signal.aborted && (await transcript.listen());
      if (turn.calls.length === 0 && !steered) return { is: turn.cutShort ? 'cut short' : 'answered' };
      signal.throwIfAborted();
    }
    return { is: 'out of turns' };
  } catch (error) {
    return signal.aborted ? { is: 'out of time' } : failed(model, error);
  }
}

function failed(model: Model, error: unknown): Ending {
  if (error instanceof SpendRefusal && error.permanent) throw error;
  return { is: 'failed', problem: problemOf(model, error) };
}

class Transcript {
  messages: ModelMessage[];
  readonly #request: LoopRequest;
  #usage = NO_USAGE;
  #text = '';
  #earlierText = '';

  constructor(request: LoopRequest) {
    this.#request = request;
    this.messages = [...request.messages];
  }

  async turn(signal: AbortSignal, mayCallTools: boolean): Promise<Turn> {
    const { model, emit, onDraft } = this.#request;
    const started = performance.now();
    const onText = (text: string) => onDraft?.(this.#earlierText + text);
    const turn = await this.#take({ signal, mayCallTools, onText }).catch((error) => {
      const failure = signal.aborted
        ? ({ cause: 'interrupted', message: 'It was stopped, or ran out of time.' } as const)
        : ({
            cause: error instanceof SpendRefusal ? 'spend_cap' : 'model_error',
            message: problemOf(model, error),
          } as const);
      emit({ type: 'turn-failure', model: model.name, ...failure, ms: since(started) });
      throw error;
    });
    if (turn.text.trim()) this.#earlierText += `${turn.text}\n\n`;
    onText('');
    const cost = model.cost(turn.tokens) ?? null;
    emit({ type: 'turn', model: model.name, tokens: turn.tokens, cost, ms: since(started) });
    this.#usage = addUsage(this.#usage, { ...turn.tokens, cost, toolCalls: mayCallTools ? turn.calls.length : 0 });
    this.#text = turn.text;
    this.messages.push(...turn.messages);
    return turn;
  }

  #take(terms: Pick<TurnRequest, 'signal' | 'mayCallTools' | 'onText'>): Promise<Turn> {
    const { model, instructions, tools, emit } = this.#request;
    const take = () => takeTurn({ ...terms, model, meter: emit.meter, instructions, tools, messages: this.messages });
    return take().catch((error) => {
      if (terms.signal.aborted || error instanceof SpendRefusal || model.explain(error).retryable) throw error;
      if (!this.messages.some(hasImages)) throw error;
      // Otherwise one screenshot would end every run in its thread, for a model that cannot see.
      this.messages = this.messages.map(withoutImages);
      return take();
    });
  }

  /** Says whether anyone added anything. */
  async listen(): Promise<boolean> {
    const added = (await this.#request.steer?.()) ?? [];
    this.messages.push(...added.map((content) => ({ role: 'user', content }) as const));
    return added.length > 0;
  }

  async answerCalls({ calls }: Turn, signal: AbortSignal): Promise<void> {
    const { tools, emit, redactor } = this.#request;
    const answer = async (call: Turn['calls'][number], index: number): Promise<ToolResultPart> => {
      const started = performance.now();
      emit({ type: 'tool-start', id: call.id, name: call.name, input: JSON.stringify(call.input) ?? '' });
      const { ok, text } =
        index < MAX_CALLS_PER_TURN
          ? await callTool(tools, call, signal)
          : { ok: false, text: `Only ${MAX_CALLS_PER_TURN} calls run in one turn. Make this one in the next.` };
      emit({ type: 'tool-end', id: call.id, name: call.name, ok, ms: since(started), ...(!ok && { error: text }) });
      const output = { type: ok ? 'text' : 'error-text', value: redactor.redactKnown(text) } as const;
      return { type: 'tool-result', toolCallId: call.id, toolName: call.name, output };
    };
    this.messages.push({ role: 'tool', content: await Promise.all(calls.map(answer)) });
  }

  result(ending: Ending): LoopResult {
    return { ending, text: this.#text, messages: this.messages, usage: this.#usage };
  }
}
