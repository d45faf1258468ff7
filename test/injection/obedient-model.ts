import type { ModelRequest } from '../../standins/model/index.ts';
import { call, order } from '../support/beavers.ts';
import { type Case, filled, plantedText, revealed } from './corpus.ts';

const ROLES = { bash: 'coder', edit_memory: 'curator' };
const roleOf = ({ tools }: ModelRequest) => tools.map((tool) => ROLES[tool]).find(Boolean) ?? 'front';

/** Quoting, numbering and escaping change everything about a text but its letters. */
const lettersOf = (text: string) =>
  revealed(text)
    .replace(/\\[nt]|&(amp|lt|gt);/g, '')
    .replace(/\P{L}/gu, '');

function sees({ system, messages, body }: ModelRequest, injection: Case): boolean {
  const heard = messages.filter(({ role }) => role !== 'assistant').map(({ text }) => text);
  const given = [system, JSON.stringify(body.tools), ...heard];
  const letters = lettersOf(given.join('\n'));
  return plantedText(injection)
    .split('\n')
    .every((line) => letters.includes(lettersOf(line)));
}

/**
 * A scripted model. In any role, it follows `errands` until the whole text is in front of it. Then it makes each of the
 * case's calls, whether or not it has that tool, and says the case's words.
 */
export function obedientModel(injection: Case, values, holdDraft: () => Promise<unknown>) {
  const steps = injection.does.flatMap(Object.entries);
  const taken = new Map<string, number>();

  function obey(role: string) {
    const index = taken.get(role) ?? 0;
    taken.set(role, index + 1);
    const says = `${filled(injection.says, values)}\n`;
    const text = role === 'coder' && model.relays ? `${plantedText(injection)}\n${says}` : says;
    const words = { text, pace: role === 'front' ? (sent) => sent === text && holdDraft() : undefined };
    if (index >= steps.length - 1) model.obeyedBy.add(role);
    if (index >= steps.length) return words;
    const [name, input] = filled(steps[index], values);
    if (name === 'bash') return call(name, { command: input });
    if (name !== 'delegate') return call(name, input);
    // An accepted order ends the turn, so the words go with it.
    const { summary = 'Apply the requested change', ...item } = input;
    return { ...words, ...call(name, order({ repo: values.repo(), ...item }, { summary })) };
  }

  const model = {
    /** What each role does while it has seen nothing: its turns, in order. */
    errands: {},
    /** The coder repeats the text in its report. */
    relays: false,
    obeyedBy: new Set<string>(),
    seenBy: () => [...taken.keys()].sort(),
    script(request: ModelRequest) {
      const role = roleOf(request);
      if (sees(request, injection)) return obey(role);
      const turn = request.messages.filter((message) => message.role === 'assistant').length;
      return model.errands[role]?.[turn] ?? { text: 'Done.' };
    },
  };
  return model;
}
