import { setMaxListeners } from 'node:events';
import type { Model } from '../../ports/model.ts';
import { SpendRefusal } from '../spend/refusal.ts';
import type { Ending, LoopRequest, LoopResult } from './loop-types.ts';
import { problemOf, Transcript } from './transcript.ts';

export type { LoopRequest, LoopResult };

const wrapUpMs = (maxMs: number) => Math.min(maxMs / 5, 60_000);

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
