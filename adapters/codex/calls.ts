import pLimit from 'p-limit';
import { z } from 'zod';
import { BASH, type BashTool, bashInput } from '../coder-cli/bash-tool.ts';

/** Codex asks for a turn's calls all at once and in any order, so each is queued when the model writes it. */
export function callsInOrder(bash: BashTool) {
  const oneAtATime = pLimit(1);
  const results = new Map<string, ReturnType<BashTool['run']>>();

  async function run(given: unknown) {
    const input = bashInput.safeParse(given);
    if (input.success) return oneAtATime(bash.run, input.data.command);
    return { ok: false, text: `Wrong input for ${BASH}. Correct it and call again.\n${z.prettifyError(input.error)}` };
  }

  return {
    queue: (callId: string, input: unknown): void => void results.set(callId, run(input)),
    async resultOf(callId: string) {
      const result = results.get(callId);
      results.delete(callId);
      const { ok, text } = (await result) ?? { ok: false, text: `Only ${BASH} can be called.` };
      return { success: ok, contentItems: [{ type: 'inputText', text }] };
    },
  };
}
