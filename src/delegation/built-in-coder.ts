import type { ModelMessage } from 'ai';
import { z } from 'zod';
import type { Clock } from '../../ports/clock.ts';
import type { Coder } from '../../ports/coder.ts';
import type { Model } from '../../ports/model.ts';
import { runLoop } from '../agent/loop.ts';
import { defineTool } from '../agent/tool.ts';
import type { Redactor } from '../secrets/redactor.ts';

const bashInput = z.strictObject({ command: z.string() });

/** The loop runs on the host, so the model's key never enters the sandbox. Only commands do. */
export function builtInCoder(parts: { model: Model; redactor: Redactor; clock: Clock; maxTurns: number }): Coder {
  const { clock, maxTurns, ...loop } = parts;
  return {
    prepare: async () => {},

    begin({ shell, deadline, ...assignment }) {
      const { description } = shell;
      const bash = defineTool({
        name: 'bash',
        description,
        input: bashInput,
        run: ({ command }) => shell.run(command),
      });
      let earlier: ModelMessage[] = [];

      return {
        end: async () => {},

        async tell(content) {
          const { ending, text, usage, messages } = await runLoop({
            ...loop,
            ...assignment,
            messages: [...earlier, { role: 'user', content }],
            tools: [bash],
            maxTurns: maxTurns - earlier.filter(({ role }) => role === 'assistant').length,
            maxMs: deadline - clock.now(),
          });
          earlier = messages;
          const unfinished = {
            'out of time': 'It reached its time limit (`change_minutes` in beavers.toml).',
            'out of turns': `It used all ${maxTurns} turns (\`coder_turns\` in beavers.toml).`,
            'cut short': 'The model reached its output limit.',
            failed: ending.is === 'failed' ? ending.problem : undefined,
            answered: undefined,
            paused: undefined,
          }[ending.is];
          return { report: text, usage, unfinished };
        },
      };
    },
  };
}
