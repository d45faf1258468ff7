import type { NoteSearch } from '../../ports/note-search.ts';
import type { Offer } from '../../ports/offer.ts';
import type { Trigger } from '../../ports/trigger.ts';
import { prompt } from '../agent/prompts.ts';
import { defineTool } from '../agent/tool.ts';
import type { Extension } from '../conversation/extension.ts';
import { code, codeBlock, line } from '../conversation/message.ts';
import type { Catalog } from '../reading/catalog.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { renderCore } from './core.ts';
import { bare, screenFact } from './fact.ts';
import type { MemoryReader } from './reader.ts';
import type { Scopes } from './scopes.ts';
import { PROPOSE_MEMORY, searchTool } from './tools.ts';

export interface RecallParts {
  reader: MemoryReader;
  scopes: Scopes;
  search: Pick<NoteSearch, 'expectSearch'>;
  redactor: Redactor;
  catalogFor(trigger: Trigger): Catalog;
}

const MOST_OFFERS = 3;

function proposeTool({ scopes, redactor, catalogFor }: RecallParts, trigger: Trigger, offers: Offer[]) {
  return defineTool({
    ...PROPOSE_MEMORY,
    async run(input) {
      const fact = bare(input.fact);
      if (!fact) throw new Error('The fact is empty.');
      await screenFact(fact, redactor);
      const { shared, own } = await scopes.toWrite(trigger);
      const about = input.repo ? `repos/${catalogFor(trigger).nameOf(input.repo)}/core.md` : 'team.md';
      const path = shared ? about : `${own[0]}/core.md`;
      if (offers.length === MOST_OFFERS) throw new Error(`One reply can propose only ${MOST_OFFERS} facts.`);
      const readers = shared ? 'for the whole team' : 'for this conversation only';
      offers.push({
        deed: { is: 'remember', path, fact },
        card: {
          title: 'Remember this?',
          blocks: [codeBlock(fact), line('It would go in ', code(path), `, ${readers}.`)],
        },
        accept: 'Remember',
      });
      return 'The requester will be asked, below your reply. Nothing is saved yet.';
    },
  });
}

/** What the front agent has of memory. It reads, and can ask a person to confirm a fact. */
export const recall =
  (parts: RecallParts): Extension =>
  async ({ trigger }, evidence) => {
    const { reader, scopes, search } = parts;
    const reach = await scopes.toRead(trigger);
    const { text, whole } = renderCore(await reader.core(reach, trigger.text));
    evidence.sawUrlsIn(text);
    search.expectSearch();

    const find = searchTool(async (query) => {
      const excerpts = await reader.search(query, reach);
      for (const excerpt of excerpts) evidence.sawUrlsIn(excerpt.text);
      return excerpts;
    });
    const offers: Offer[] = [];
    return {
      instructions: prompt('memory', { memory: text, overflows: !whole }),
      tools:
        trigger.authority === 'propose' && trigger.origin !== 'api'
          ? [find, proposeTool(parts, trigger, offers)]
          : [find],
      offers: async () => offers,
    };
  };
