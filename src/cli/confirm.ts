import { createInterface, type Interface } from 'node:readline/promises';

export const hasTerminal = (): boolean => Boolean(process.stdin.isTTY && process.stdout.isTTY);

interface ConfirmOptions {
  reader?: Interface;
  /** For the demo, where nothing is at stake: Enter means yes, and so does waiting this long. */
  yesAfterMs?: number;
}

/** Only a typed yes approves. */
export async function confirm(question: string, { reader, yesAfterMs }: ConfirmOptions = {}): Promise<boolean> {
  const lines = reader ?? createInterface({ input: process.stdin, output: process.stdout });
  const signal = yesAfterMs ? AbortSignal.timeout(yesAfterMs) : undefined;
  const choices = yesAfterMs ? `[Y/n, yes in ${yesAfterMs / 1000} s]` : '[y/N]';
  const answer = await lines
    .question(`${question} ${choices} `, { signal })
    .catch(() => (signal?.aborted ? 'yes' : 'no'));
  if (!reader) lines.close();
  return /^y(es)?$/i.test(answer.trim() || (yesAfterMs ? 'yes' : 'no'));
}
