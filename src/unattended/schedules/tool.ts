import { hash } from 'node:crypto';
import type { z } from 'zod';
import type { Offer } from '../../../ports/offer.ts';
import type { Trigger } from '../../../ports/trigger.ts';
import { defineTool } from '../../agent/tool.ts';
import type { Extension } from '../../conversation/extension.ts';
import { SCHEDULES } from '../../memory/scopes.ts';
import { credentialIn } from '../../memory/screen.ts';
import { fitting, RESULT_CHARACTERS } from '../../reading/bounded.ts';
import { clip } from '../../text.ts';
import type { DutyParts } from '../duty.ts';
import { cancellationOffer, creationOffer } from './cards.ts';
import { SCHEDULE } from './definition.ts';
import { checkSchedule, nameOf, type Schedule } from './file.ts';
import type { ScheduleFolder } from './folder.ts';
import { demandRightToCancel, demandRoom } from './rules.ts';
import { localTime } from './timing.ts';

type ToolParts = Pick<DutyParts, 'chat' | 'policy' | 'approvers' | 'redactor' | 'clock'> & { folder: ScheduleFolder };
type Input = z.infer<typeof SCHEDULE.input>;

const MOST_OFFERS = 5;

/** A conversation sees its own schedules and no others. */
const schedulesHere = async ({ folder }: ToolParts, { destination }: Trigger) =>
  [...(await folder.stock()).schedules].filter(([, schedule]) => schedule.destination === destination.channel);

async function list(parts: ToolParts, trigger: Trigger): Promise<string> {
  const here = await schedulesHere(parts, trigger);
  if (here.length === 0) return 'This conversation has no schedules. Those of others are listed only there.';
  const room = Math.max(100, Math.floor(RESULT_CHARACTERS / here.length) - 250);
  const lines = here.map(([path, { cron, timezone, author, prompt, next }]) =>
    JSON.stringify({
      ...{ name: nameOf(path), cron, timezone, next: localTime(next(parts.clock.now()), timezone) },
      ...{ byRequester: author === trigger.actor, prompt: clip(prompt, room) },
    }),
  );
  const shown = fitting(lines, RESULT_CHARACTERS - 100);
  const more = lines.length - shown.length;
  return ['The schedules of this conversation:', ...shown, ...(more > 0 ? [`[and ${more} more]`] : [])].join('\n');
}

/** Only words that the whole workspace can read go into a name. */
function pathFor({ prompt, terms }: Schedule, isPublic: boolean, salt: string): string {
  const words = prompt.toLowerCase().match(/[a-z]{1,12}/g) ?? ['schedule'];
  const stem = isPublic ? words.slice(0, 4).join('-') : 'private';
  return `${SCHEDULES}/${stem}-${hash('sha256', salt + terms + prompt).slice(0, 6)}.md`;
}

async function create(parts: ToolParts, trigger: Trigger, input: Input): Promise<Offer> {
  const { chat, policy, redactor, clock, folder } = parts;
  const { actor: author, destination, audience, key } = trigger;
  const { cron = '', prompt = '' } = input;
  const timezone = input.timezone ?? (await chat.timeZoneOf(author)) ?? policy.unattended.timezone ?? 'UTC';
  const schedule = await checkSchedule({ cron, timezone, prompt, author, destination: destination.channel });
  const credential = await credentialIn(schedule.prompt, redactor);
  if (credential) throw new Error(`The prompt holds ${credential}. A schedule keeps no credentials: take it out.`);
  const { schedules } = await folder.stock();
  demandRoom([...schedules.values()], schedule);
  const isPublic = !audience.external && (await chat.isPublic(audience, true));
  return creationOffer(pathFor(schedule, isPublic, key), schedule, clock.now());
}

async function cancel(parts: ToolParts, trigger: Trigger, { name = '' }: Input): Promise<Offer> {
  const wanted = [name.trim(), nameOf(name)].map((spelling) => spelling.toLowerCase());
  const found = (await schedulesHere(parts, trigger)).find(([path]) => wanted.includes(nameOf(path).toLowerCase()));
  if (!found) throw new Error('This conversation has no schedule of that name. Take the name from list.');
  demandRightToCancel(found[1], trigger.actor, parts.approvers);
  return cancellationOffer(...found);
}

/** What the front agent has of schedules. It reads them, and can ask the requester to confirm a change. */
export const scheduling =
  (parts: ToolParts): Extension =>
  async ({ trigger }) => {
    if (trigger.origin !== 'slack' || trigger.authority !== 'propose' || trigger.automated) return {};
    const offers = new Map<string, Offer>();
    const tool = defineTool({
      ...SCHEDULE,
      async run(input) {
        if (input.action === 'list') return list(parts, trigger);
        const offer = await { create, cancel }[input.action](parts, trigger, input);
        if (offers.size === MOST_OFFERS) throw new Error(`One reply can propose only ${MOST_OFFERS} changes.`);
        offers.set(JSON.stringify(offer.deed), offer);
        return 'The requester will be asked to confirm, on a card below your reply that shows the details. Nothing has changed yet.';
      },
    });
    return { tools: [tool], offers: async () => [...offers.values()] };
  };
