import type { Chat } from '../../ports/chat.ts';
import type { Run } from '../../ports/run.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { type Edit, planEdit, spelled } from './edit.ts';
import { screenFact } from './fact.ts';
import type { Draft, MemoryGate } from './gate.ts';
import type { Scopes } from './scopes.ts';

export interface KeepingParts {
  gate: MemoryGate;
  scopes: Scopes;
  redactor: Redactor;
  chat: Pick<Chat, 'credit'>;
}

/** Who said or confirmed something, and where, for its commit. */
export async function attribution(
  { chat }: Pick<KeepingParts, 'chat'>,
  { id, trigger }: Run,
  how: 'Said' | 'Confirmed',
) {
  const { name, url } = await chat.credit(trigger);
  return {
    source: `${how} by ${name} in ${url ?? trigger.audience.place}`,
    trailers: { Person: trigger.actor, Run: id },
  };
}

/** Writes on a requester's word, within what that request may write. Says whether anything changed. */
export async function keep(parts: KeepingParts, run: Run, wanted: Edit, how: 'Said' | 'Confirmed'): Promise<boolean> {
  const { gate, scopes, redactor } = parts;
  for (const fact of wanted.add ?? []) await screenFact(fact, redactor);
  const [reach, ids, by] = await Promise.all([
    scopes.toWrite(run.trigger, { fresh: true }),
    gate.committed.list(),
    attribution(parts, run, how),
  ]);
  const file = spelled(ids.keys(), wanted.file);
  const moveTo = wanted.moveTo && spelled(ids.keys(), wanted.moveTo);
  const plan = (draft: Draft) => planEdit(draft, reach, { ...wanted, file, moveTo });
  return (await gate.write({ paths: moveTo ? [file, moveTo] : [file], plan, ...by })).commit !== undefined;
}
