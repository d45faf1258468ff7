import type { EarlierMessage } from '../../../ports/chat-context.ts';
import type { Identity } from '../identity.ts';
import type { People } from '../people.ts';

const MENTION = /<@([UW][A-Z0-9]+)(?:\|[^>]*)?>/g;
const OWN_NAME = 'Beavers';
// Half of what Slack allows in a minute. Anyone further is shown by id.
const MAX_LOOK_UPS = 50;
// Other characters can imitate these, or an id in brackets.
const PLAIN_NAME = /^[\w .'-]+$/;

const idsIn = (text = '') => [...text.matchAll(MENTION)].map(([, id = '']) => id);
const spelling = (name: string) => name.toLowerCase().replace(/[^a-z0-9]/g, '');

/** Names for one conversation. People choose their own, so one that could pass for another's is followed by its id. */
export class Names {
  readonly #people: People;
  readonly #labels: Map<string, string>;
  readonly #taken = new Set([spelling(OWN_NAME), 'you']);

  constructor(people: People, self: Identity) {
    this.#people = people;
    this.#labels = new Map([[self.userId, OWN_NAME]]);
  }

  /** The requester is named first, and so keeps a name that someone else shares. */
  async ofRequest(actor: string, text: string): Promise<{ requester: string; request: string }> {
    await this.#learn([actor, ...idsIn(text)]);
    return { requester: this.#label(actor), request: this.#fill(text) };
  }

  /** For a model that takes the words as the requester's own: someone who may not ask must get no say by a name. */
  async withMembersOnly(actor: string, text: string): Promise<string> {
    const mentioned = [...new Set(idsIn(text))].filter((id) => !this.#labels.has(id)).slice(0, MAX_LOOK_UPS);
    const people = await Promise.all(mentioned.map((id) => this.#people.get(id).catch(() => undefined)));
    await this.#learn([actor, ...mentioned.filter((_, index) => people[index]?.standing === 'member')]);
    return this.#fill(text);
  }

  readonly inMessages = async (messages: EarlierMessage[]): Promise<EarlierMessage[]> => {
    const newestFirst = messages.toReversed();
    const fields = ['speaker', 'text', 'reactions'] as const;
    await this.#learn(fields.flatMap((field) => newestFirst.flatMap((message) => idsIn(message[field]))));
    return messages.map((message) => ({
      ...message,
      speaker: this.#fill(message.speaker),
      text: this.#fill(message.text),
      reactions: message.reactions && this.#fill(message.reactions),
    }));
  };

  async #learn(ids: string[]): Promise<void> {
    const unknown = [...new Set(ids)].filter((id) => !this.#labels.has(id)).slice(0, MAX_LOOK_UPS);
    const found = await Promise.all(unknown.map(async (id) => ({ id, name: await this.#people.name(id) })));
    for (const { id, name } of found) {
      const isDistinct = PLAIN_NAME.test(name) && !this.#taken.has(spelling(name));
      this.#labels.set(id, isDistinct ? name : `${name} (${id})`);
      this.#taken.add(spelling(name));
    }
  }

  #label(id: string): string {
    return this.#labels.get(id) ?? `(${id})`;
  }

  #fill(text: string): string {
    return text.replace(MENTION, (_, id: string) => `@${this.#label(id)}`);
  }
}
