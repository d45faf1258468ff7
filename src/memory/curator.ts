import { z } from 'zod';
import type { Chat } from '../../ports/chat.ts';
import type { ChatContext } from '../../ports/chat-context.ts';
import type { Model } from '../../ports/model.ts';
import type { Emit } from '../../ports/run.ts';
import type { Trigger } from '../../ports/trigger.ts';
import { runLoop } from '../agent/loop.ts';
import { prompt } from '../agent/prompts.ts';
import { defineTool } from '../agent/tool.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { oneLine } from '../secrets/sanitise.ts';
import { contentLines, placeFile, WORKSPACE_FILES } from './core.ts';
import type { MemoryGate } from './gate.ts';

export interface CuratorParts {
  model: Model;
  gate: MemoryGate;
  context: Pick<ChatContext, 'wordsOf'>;
  redactor: Redactor;
  chat: Pick<Chat, 'isPublic' | 'standing' | 'credit'>;
}

const MAX_TURNS = 4;
const MAX_MS = 120_000;

const fact = z
  .string()
  .max(500)
  // A comment would hide the fact, or everything after it, from every prompt.
  .refine((text) => !/<!--|-->/.test(text), 'must hold no HTML comment');
const editInput = z.strictObject({
  file: z.string(),
  add: z.array(fact).max(20).optional(),
  remove: z.array(z.string()).max(50).optional().describe('Whole lines, as they stand'),
});

const bare = (line: string) => oneLine(line).replace(/^[-*] /, '');

function applyEdit(text: string, { add = [], remove = [] }: z.infer<typeof editInput>): string {
  const ending = text.includes('\r\n') ? '\r\n' : '\n';
  const lines = text === '' ? [] : text.trimEnd().split(/\r?\n/);
  const absent = remove.find((unwanted) => !lines.some((line) => bare(line) === bare(unwanted)));
  if (absent !== undefined) throw new Error(`No line reads "${absent}". Copy the line exactly.`);
  const kept = lines.filter((line) => !remove.some((unwanted) => bare(line) === bare(unwanted)));
  const fresh = [...new Set(add.map(bare))].filter((wanted) => wanted && !kept.some((line) => bare(line) === wanted));
  return [...kept, ...fresh.map((line) => `- ${line}`), ''].join(ending);
}

/** It sees what the requester typed and nothing else, so text from a repository or a tool has no way into memory. */
export async function curate(
  { model, gate, redactor, chat, context }: CuratorParts,
  trigger: Trigger,
  emit: Emit,
): Promise<void> {
  const { audience, automated } = trigger;
  if (automated) return;
  const [isPublic, standing, { name, url }, readable] = await Promise.all([
    chat.isPublic(audience),
    chat.standing(trigger.actor),
    chat.credit(trigger),
    gate.read(audience),
  ]);
  const writable = isPublic && standing === 'member' && !audience.external ? WORKSPACE_FILES : [placeFile(audience)];

  const edit = defineTool({
    name: 'edit_memory',
    description: 'Add lines to a memory file, remove lines from it, or both.',
    input: editInput,
    async run(input) {
      const path = input.file;
      if (!writable.includes(path)) throw new Error(`From here you may edit only: ${writable.join(', ')}.`);
      const source = `Said by ${name} in ${url ?? audience.place}`;
      const changed = await gate.write({ path, audience, source, change: (text) => applyEdit(text, input) });
      return changed ? 'Saved.' : 'Nothing changed.';
    },
  });

  const files = readable
    .filter(({ path }) => writable.includes(path))
    .map(({ path, text }) => ({ path, text: contentLines(text).join('\n') || '(empty)' }));
  const { ending } = await runLoop({
    model,
    redactor,
    emit,
    instructions: prompt('curator', { files }),
    messages: [
      {
        role: 'user',
        content: prompt('curator-request', { speaker: JSON.stringify(name), text: await context.wordsOf(trigger) }),
      },
    ],
    tools: [edit],
    maxTurns: MAX_TURNS,
    maxMs: MAX_MS,
  });
  if (ending.is === 'failed') throw new Error(ending.problem);
}
