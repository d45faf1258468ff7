import type { Chat } from '../../ports/chat.ts';
import type { Run, RunStore } from '../../ports/run.ts';
import type { Trigger } from '../../ports/trigger.ts';
import type { Policy } from '../policy.ts';

export interface AccessParts {
  chat: Pick<Chat, 'standing'>;
  runs: RunStore;
  policy: Pick<Policy, 'access'>;
  approvers: readonly string[];
}

async function obstacle({ chat, policy, approvers }: AccessParts, { origin, actor, audience, automated }: Trigger) {
  const {
    people,
    channels,
    guests,
    outsiders,
    shared_channels,
    direct_messages = channels.length === 0,
  } = policy.access;
  if (origin === 'terminal') return undefined;
  if (audience.external && !shared_channels)
    return 'I do not answer in conversations that are shared with another organisation';
  if (audience.direct && !direct_messages) return 'I do not answer direct messages';
  if (!audience.direct && channels.length > 0 && !channels.includes(audience.place))
    return 'I do not answer in this channel';
  // A bot gets this far only if it is listed.
  if (automated) return undefined;
  if (people.length > 0 && ![...people, ...approvers].includes(actor)) return 'I answer only the people on my list';
  const allowed = { member: true, guest: guests, outsider: outsiders, bot: policy.access.bots.includes(actor) }[
    await chat.standing(actor)
  ];
  return allowed ? undefined : 'I answer full members of this workspace only';
}

/** Why this request gets no model call, if it does not. A refused request does not make its thread one that Beavers has joined. */
export async function refusal(parts: AccessParts, run: Run): Promise<string | undefined> {
  const { origin, actor } = run.trigger;
  // [access] is about Slack. The owner lets a token in by making it.
  if (origin === 'api')
    return (await parts.chat.standing(actor)) === 'member' ? undefined : 'This token was revoked, or has expired.';
  const reason = await obstacle(parts, run.trigger);
  if (!reason) return undefined;
  await parts.runs.markRefused(run.id);
  return `${reason}. My owner can change that under [access] in beavers.toml.`;
}
