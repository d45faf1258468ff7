import pLimit from 'p-limit';
import { z } from 'zod';
import type { ChatContext } from '../../ports/chat-context.ts';
import type { Model } from '../../ports/model.ts';
import type { Run } from '../../ports/run.ts';
import type { Emit } from '../../ports/run-event.ts';
import { runLoop } from '../agent/loop.ts';
import { prompt } from '../agent/prompts.ts';
import { defineTool } from '../agent/tool.ts';
import { CORE_BYTES, contentLines } from './core.ts';
import { Mistake } from './edit.ts';
import { type KeepingParts, keep } from './keeping.ts';
import type { Problem } from './outcome.ts';
import type { MemoryReader } from './reader.ts';
import { WORKSPACE_CORE } from './scopes.ts';
import { fact, searchTool } from './tools.ts';

export interface CuratorParts extends KeepingParts {
  model: Model;
  reader: MemoryReader;
  context: Pick<ChatContext, 'wordsOf'>;
  repositoriesFor(run: Run): string[];
}

const MAX_TURNS = 6;
const MAX_MS = 120_000;

const EDIT_MEMORY = {
  name: 'edit_memory',
  description: 'Add lines to a memory file, remove lines from it, or both.',
  input: z.strictObject({
    file: z.string().max(200),
    add: z.array(fact).max(20).optional(),
    remove: z.array(z.string()).max(100).optional().describe('Whole lines, as they stand'),
    moveTo: z.string().max(200).optional().describe('A note that takes the removed lines'),
  }),
};

/**
 * It sees what the requester typed and the memory that it may write, and nothing else, so text from a repository or a
 * tool has no way in. Returns what could not be written.
 */
export async function curate(parts: CuratorParts, run: Run, emit: Emit): Promise<Problem[]> {
  const { model, redactor, chat, context, scopes, reader } = parts;
  const { trigger } = run;
  const [reach, { name }, words] = await Promise.all([
    scopes.toWrite(trigger),
    chat.credit(trigger),
    context.wordsOf(trigger),
  ]);

  const problems: Problem[] = [];
  // The model's calls of one turn start together, and a move must make room before the line that needs it.
  const inOrder = pLimit(1);
  const edit = defineTool({
    ...EDIT_MEMORY,
    run: (input) =>
      inOrder(() => keep(parts, run, input, 'Said')).then(
        (changed) => (changed ? 'Saved.' : 'Nothing changed.'),
        (error) => {
          const forgetting = !input.add?.length && !input.moveTo;
          if (!(error instanceof Mistake)) problems.push({ error, forgetting });
          throw error;
        },
      ),
  });

  const found = await reader.core(reach, trigger.text);
  const unmade = [`${reach.own[0]}/core.md`, ...(reach.shared ? WORKSPACE_CORE : [])]
    .filter((path) => !found.some((file) => file.path.toLowerCase() === path.toLowerCase()))
    .map((path) => ({ path, text: '' }));
  const files = [...found, ...unmade].map(({ path, text }) => ({
    path,
    text: contentLines(text).join('\n') || '(empty)',
  }));
  const repositories = parts.repositoriesFor(run).join(', ');
  const { ending } = await runLoop({
    ...{ model, redactor, emit, maxTurns: MAX_TURNS, maxMs: MAX_MS },
    instructions: prompt('curator', {
      files,
      repositories,
      own: reach.own[0],
      shared: reach.shared,
      bytes: CORE_BYTES,
    }),
    messages: [{ role: 'user', content: prompt('curator-request', { speaker: JSON.stringify(name), text: words }) }],
    tools: [edit, searchTool((query) => reader.search(query, reach))],
  });
  if (ending.is === 'failed') throw new Error(ending.problem);
  if (ending.is === 'out of time') throw new Error('The model took too long.');
  return problems;
}
