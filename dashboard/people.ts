import { setTimeout } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Trigger } from '../ports/trigger.ts';
import { address, type Content, html } from './html.ts';
import type { Sources } from './parts.ts';

const MENTION = /<@([UW][A-Z0-9]+)(?:\|[^>]*)?>/g;
const MENTIONS_NAMED = 5;
// A page does not wait for a slow Slack. It shows the id, and the name is there next time.
const PATIENCE_MS = 250;
const ORIGINS: Record<string, string> = { slack: 'Slack', terminal: 'Terminal', api: 'API', event: 'Unattended' };

export const originOf = ({ origin }: Trigger): string => ORIGINS[origin] ?? origin;

export type People = ReturnType<typeof people>;

export function people({ nameOf }: Pick<Sources, 'nameOf'>) {
  const names = new LRUCache<string, { name: string; asked: Promise<unknown> }>({ max: 5000, ttl: 3_600_000 });

  async function name(trigger: Trigger, actor: string): Promise<string> {
    if (!/^[UW][A-Z0-9]+$/.test(actor)) return actor;
    let known = names.get(actor);
    if (!known) {
      const entry = { name: actor };
      const answered = nameOf({ ...trigger, actor }).then((found) => Object.assign(entry, { name: found }));
      known = Object.assign(entry, { asked: Promise.race([answered.catch(() => {}), setTimeout(PATIENCE_MS)]) });
      names.set(actor, known);
    }
    await known.asked;
    return known.name;
  }

  return {
    /** People choose their own names, so where it matters who it was, the id follows. */
    async link(trigger: Trigger, { id = trigger.actor, withId = false } = {}): Promise<Content> {
      if (!id) return html`<span class="muted">${originOf(trigger)}</span>`;
      const shown = await name(trigger, id);
      return html`<a class="person" href="${address('/audit', { person: id })}"><bdi>${shown}</bdi></a>${
        withId && shown !== id && html` <small>${id}</small>`
      }`;
    },

    /** The request, with names in place of ids. */
    async words(trigger: Trigger): Promise<string> {
      const ids = [...new Set(trigger.text.matchAll(MENTION).map(([, id = '']) => id))].slice(0, MENTIONS_NAMED);
      const named = new Map(await Promise.all(ids.map(async (id) => [id, await name(trigger, id)] as const)));
      const text = trigger.text.replace(MENTION, (_, id) => `@${named.get(id) ?? id}`);
      return text.trim();
    },
  };
}
