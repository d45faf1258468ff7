import pLimit from 'p-limit';
import { z } from 'zod';
import type { Clock } from '../../ports/clock.ts';
import type { Coder } from '../../ports/coder.ts';
import type { Model } from '../../ports/model.ts';
import { runLoop } from '../agent/loop.ts';
import { prompt } from '../agent/prompts.ts';
import { defineTool } from '../agent/tool.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { sanitise } from '../secrets/sanitise.ts';
import { endingOf } from './workspace.ts';

const OUTPUT_BYTES = 12_000;
const COMMAND_MS = 10 * 60_000;
const bashInput = z.strictObject({ command: z.string() });

/** The loop runs on the host, so the model's key never enters the sandbox. Only commands do. */
export function builtInCoder(parts: { model: Model; redactor: Redactor; clock: Clock; maxTurns: number }): Coder {
  const { clock, ...loop } = parts;
  return {
    async run({ sandbox, folder, brief, deadline, emit, signal }) {
      const oneAtATime = pLimit(1);
      const bash = defineTool({
        name: 'bash',
        description: "Run a command. It starts in the primary repository's checkout.",
        input: bashInput,
        async run({ command }) {
          // Commands share one checkout, and models write them in the order that they should run.
          const result = await oneAtATime(() =>
            sandbox.run(command, {
              cwd: folder,
              timeoutMs: Math.min(COMMAND_MS, deadline - clock.now()),
              keepBytes: OUTPUT_BYTES,
            }),
          );
          const cut = result.droppedBytes
            ? `[cut: the first ${result.droppedBytes} bytes. Use head, sed or grep]\n`
            : '';
          return `${cut}${sanitise(result.output).trimEnd()}\n[${endingOf(result)}]`.trimStart();
        },
      });

      const { ending, text, usage } = await runLoop({
        ...loop,
        emit,
        signal,
        instructions: prompt('coder'),
        messages: [{ role: 'user', content: brief }],
        tools: [bash],
        maxMs: deadline - clock.now(),
      });
      const unfinished = {
        'out of time': 'It reached its time limit (`change_minutes` in beavers.toml).',
        'out of turns': `It used all ${parts.maxTurns} turns (\`coder_turns\` in beavers.toml).`,
        'cut short': 'The model reached its output limit.',
        failed: ending.is === 'failed' ? ending.problem : undefined,
        answered: undefined,
        paused: undefined,
      }[ending.is];
      return { report: text, usage, unfinished };
    },
  };
}
