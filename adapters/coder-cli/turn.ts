import type { TokenCount } from '../../ports/model.ts';

/** One call to the model. */
export interface ModelTurn {
  text: string;
  /** The input of each call that it made to `bash`. */
  bashInputs: unknown[];
  /** Whether it called any tool, even one that does not exist. If so, the CLI will call the model again. */
  calledTools: boolean;
}

export const newTurn = (): ModelTurn => ({ text: '', bashInputs: [], calledTools: false });

export const noTokens = (): TokenCount => ({ input: 0, cacheRead: 0, cacheWrite: 0, output: 0 });

export function addTokens(total: TokenCount, more: TokenCount): void {
  for (const kind of ['input', 'cacheRead', 'cacheWrite', 'output'] as const) total[kind] += more[kind];
}
