import { z } from 'zod';
import type { Assignment } from '../../ports/coder.ts';
import { messageOf } from './explain.ts';
import { msSince, untilAborted } from './waiting.ts';

export const BASH = 'bash';
export const bashInput = z.object({ command: z.string() });

export interface BashTool {
  description: string;
  /** Never rejects: a failure is text for the model. */
  run(command: string): Promise<{ ok: boolean; text: string }>;
}

/** Once `stopped` aborts, no command starts, and one that is running is left to die with its sandbox. */
export async function runCommand({ shell, emit }: Assignment, command: string, stopped: AbortSignal) {
  if (stopped.aborted) return { ok: false, text: 'The run has ended.' };
  const started = performance.now();
  emit({ type: 'tool-start', name: BASH, input: JSON.stringify({ command }) });
  const result = await untilAborted(shell.run(command), stopped).then(
    (text) => ({ ok: true, text }),
    (error) => ({ ok: false, text: messageOf(error) }),
  );
  emit({
    type: 'tool-end',
    name: BASH,
    ok: result.ok,
    ms: msSince(started),
    ...(!result.ok && { error: result.text }),
  });
  return result;
}
