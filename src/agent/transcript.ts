import type { ModelMessage, ToolResultPart } from 'ai';
import type { Model } from '../../ports/model.ts';
import { SpendRefusal } from '../spend/refusal.ts';
import { hasImages, withoutImages } from './images.ts';
import type { Ending, LoopRequest, LoopResult } from './loop-types.ts';
import { callTool } from './tool.ts';
import { type Turn, type TurnRequest, takeTurn } from './turn.ts';
import { addUsage, NO_USAGE } from './usage.ts';

const MAX_CALLS_PER_TURN = 25;
const since = (started: number) => Math.round((performance.now() - started) * 10) / 10;
export const problemOf = (model: Model, error: unknown) =>
  (error instanceof SpendRefusal ? error : model.explain(error)).message;

/** One loop's conversation with its model: each turn, the results of its calls, and what they cost. */
export class Transcript {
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
