import { hash } from 'node:crypto';
import type { Ending } from '../../ports/api.ts';
import type { Chat } from '../../ports/chat.ts';
import type { Log } from '../../ports/log.ts';
import type { Run, RunStore } from '../../ports/run.ts';
import { code, line } from '../conversation/message.ts';
import { saysStop } from '../runs/admission.ts';
import { tokenNameOf } from './addresses.ts';
import { toMarkdown } from './markdown.ts';
import { placeholders } from './placeholders.ts';
import type { ApiSurface } from './routing.ts';
import type { Tokens } from './tokens.ts';
import type { Transcripts } from './transcripts.ts';

export interface SurfaceParts {
  transcripts: Transcripts;
  tokens: Tokens;
  runs: RunStore;
  slack: Pick<Chat, 'owner' | 'show' | 'progress'>;
  log: Log;
}

/** These have buttons that only a person may press, so the owner gets them too. */
const FOR_THE_OWNER = ['order', 'receipt'];
const REQUESTER = 'the requester';

/** How showing this message ends its request, if it does. */
function endingOf({ state, admitted, trigger }: Run, kind: string): Ending | undefined {
  if (kind !== 'reply' && kind !== 'order') return undefined;
  if (state.is === 'closing') return admitted ? 'stopped' : saysStop(trigger) ? 'answered' : 'refused';
  if (kind === 'order') return 'proposed';
  if (state.is === 'proposed') return undefined;
  return state.is === 'answered' && state.failed ? 'failed' : 'answered';
}

/** Where the teammate's messages go when a token asked. Each is stored within its run's step, so a crash loses none. */
export function apiSurface({ transcripts, tokens, runs, slack, log }: SurfaceParts): ApiSurface {
  const open = placeholders(transcripts, log);

  async function slotOf(key: string): Promise<{ run: Run; kind: string }> {
    const [id = '', kind = ''] = key.split(':');
    const run = await runs.get(id);
    if (!run) throw Object.assign(new Error('Its request is no longer stored.'), { permanent: true });
    return { run, kind };
  }

  return {
    standing: async (actor) => ((await tokens.working('name', tokenNameOf(actor))) ? 'member' : 'outsider'),

    async progress(_to, key, progress) {
      const { run, kind } = await slotOf(key);
      await open.update(run.trigger, key, progress);
      if (FOR_THE_OWNER.includes(kind)) await slack.progress(slack.owner, key, progress);
    },

    async show(_to, key, message) {
      const { run, kind } = await slotOf(key);
      const { trigger } = run;
      const { title, blocks, footer } = message;
      const shown = { id: key, kind, title, markdown: toMarkdown(blocks), footer };
      await open.close(key);
      await transcripts.begin(trigger);
      const version = hash('sha256', JSON.stringify(shown));
      await transcripts.add(trigger, { type: 'message', request: trigger.messageId, ...shown }, version);
      const ending = endingOf(run, kind);
      if (ending) await transcripts.end(trigger, ending);

      if (!FOR_THE_OWNER.includes(kind)) return;
      const source = line('Asked through the API, with the token ', code(tokenNameOf(trigger.actor)), '.');
      await slack.show(slack.owner, key, { ...message, blocks: [source, ...blocks] });
    },

    async conversation({ destination, messageId, text }) {
      const { exchanges } = await transcripts.read(destination.thread ?? '', ['request', 'message']);
      const own = exchanges.findIndex(({ id }) => id === messageId);
      const earlier = exchanges.slice(0, own === -1 ? undefined : own).flatMap(({ text, messages }) => [
        { speaker: REQUESTER, text, typed: text },
        ...messages.map(({ title, markdown }) => ({
          speaker: 'you',
          text: title ? `${title}\n${markdown}` : markdown,
        })),
      ]);
      return { requester: REQUESTER, request: text, earlier };
    },
  };
}
