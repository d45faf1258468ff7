import type { Block, Message } from '../../ports/message.ts';
import type { NoteHistory } from '../../ports/note-history.ts';
import type { Run } from '../../ports/run.ts';
import { code, line, quote } from '../conversation/message.ts';
import { clip } from '../text.ts';
import { contentLines } from './core.ts';
import { bare, HoldsCredential } from './fact.ts';
import { asksOfMemory } from './requests.ts';
import { trailerOf } from './undo.ts';

interface Fact {
  path: string;
  text: string;
}

export interface Problem {
  error: Error;
  /** What failed would only have taken lines out. */
  forgetting: boolean;
}

const factsIn = (path: string, text = ''): Fact[] => contentLines(text).map((each) => ({ path, text: bare(each) }));

function without(facts: Fact[], others: Fact[]): Fact[] {
  const texts = new Set(others.map(({ text }) => text));
  return facts.filter(({ text }) => !texts.has(text));
}

/** Read from git, so that it is what was really kept, before a crash too. A line that only moved is in neither list. */
async function changesBy(history: NoteHistory, { id, createdAt }: Run): Promise<{ added: Fact[]; removed: Fact[] }> {
  const [added, removed]: [Fact[], Fact[]] = [[], []];
  for await (const entry of history.log({ since: createdAt - 1000 })) {
    if (trailerOf(entry, 'Run') !== id) continue;
    for (const { path, before, after } of await history.versions(entry.commit)) {
      added.unshift(...without(factsIn(path, after), factsIn(path, before)));
      removed.unshift(...without(factsIn(path, before), factsIn(path, after)));
    }
  }
  return { added: without(added, removed), removed: without(removed, added) };
}

const listed = (label: string, facts: Fact[]): Block[] =>
  [...Map.groupBy(facts, ({ path }) => path)].flatMap(([path, own]) => [
    line(label, code(path), ':'),
    quote(own.map(({ text }) => clip(text, 500)).join('\n')),
  ]);

/**
 * What the requester is told of their words. Code writes it, and a model's claim has no part in it. A `confined` run
 * could change only its own conversation's memory.
 */
export async function outcomeOf(
  history: NoteHistory,
  run: Run,
  problems: Problem[],
  confined: boolean,
): Promise<Message | undefined> {
  const { added, removed } = await changesBy(history, run);
  const blocks = [...listed('Remembered in ', added), ...listed('Removed from ', removed)];
  // Any other refusal was put right, if its kind of change was made after all.
  const standing = problems.filter(
    ({ error, forgetting }) => (forgetting ? removed : added).length === 0 || error instanceof HoldsCredential,
  );
  const subject = blocks.length > 0 ? 'The rest' : 'That';
  for (const [forgetting, error] of new Map(standing.map(({ forgetting, error }) => [forgetting, error])))
    blocks.push(line(`${subject} was not ${forgetting ? 'forgotten' : 'remembered'}. ${error.message}`));
  if (blocks.length === 0 && asksOfMemory(run.trigger.text)) {
    const limit = confined ? " From here I can change only this conversation's memory, not the team's." : '';
    blocks.push(line(`My memory is unchanged: I found nothing new to keep, and nothing to forget.${limit}`));
  }
  return blocks.length > 0 ? { blocks } : undefined;
}
