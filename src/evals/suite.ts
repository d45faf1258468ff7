import { once } from 'node:events';
import pLimit from 'p-limit';
import { messageOf } from '../text.ts';
import { dollars, whole } from './figures.ts';
import type { CaseRecord, Trial } from './record.ts';
import { sum } from './statistics.ts';
import { isScored, spendOf } from './summary.ts';

export interface ReadyCase extends Omit<CaseRecord, 'trials'> {
  runOnce(): Promise<Trial>;
}

export interface SuiteOptions {
  repeats: number;
  concurrency: number;
  maxCost: number;
  maxTokens: number;
  /** Trials under way are abandoned. */
  signal: AbortSignal;
  onTrial(name: string, trial: Trial, soFar: Trial[]): void;
}

const OUTAGES_IN_A_ROW = 3;

function reasonToStop(trials: Trial[], { maxCost, maxTokens, signal }: SuiteOptions): string | undefined {
  const { input, output } = spendOf(trials);
  if (signal.aborted) return 'It was interrupted.';
  if (sum(trials.map(({ usage }) => usage.cost ?? 0)) >= maxCost)
    return `It reached its limit of ${dollars(maxCost)}. Raise that with --max-cost.`;
  if (input + output >= maxTokens)
    return `It reached its limit of ${whole(maxTokens)} tokens. Raise that with --max-tokens.`;
  const failing = trials.length >= OUTAGES_IN_A_ROW && !trials.slice(-OUTAGES_IN_A_ROW).some(isScored);
  return failing ? `The model failed ${OUTAGES_IN_A_ROW} trials in a row.` : undefined;
}

/** Every case runs once before any runs twice, so that an early stop leaves them evenly covered. */
export async function runSuite(
  ready: ReadyCase[],
  options: SuiteOptions,
): Promise<{ cases: CaseRecord[]; stopped?: string }> {
  const { repeats, concurrency, signal, onTrial } = options;
  const cases = ready.map((each) => ({ ...each, trials: [] as Trial[] }));
  const finished: Trial[] = [];
  let stopped: string | undefined;

  const rounds = Array.from({ length: repeats }, () => cases).flat();
  const all = pLimit(concurrency).map(rounds, async ({ name, runOnce, trials }) => {
    stopped ??= reasonToStop(finished, options);
    if (stopped) return;
    // What has been paid for is still reported.
    const trial = await runOnce().catch((error) => {
      stopped ??= `${name} could not run: ${messageOf(error)}`;
    });
    if (!trial || signal.aborted) return;
    trials.push(trial);
    finished.push(trial);
    onTrial(name, trial, finished);
  });
  await Promise.race([all, once(signal, 'abort')]);
  if (signal.aborted) stopped = reasonToStop(finished, options);
  return { stopped, cases: cases.map(({ name, digest, trials }) => ({ name, digest, trials })) };
}
