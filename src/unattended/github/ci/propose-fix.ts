import type { Press, Trigger } from '../../../../ports/trigger.ts';
import { prompt } from '../../../agent/prompts.ts';
import { refusal } from '../../../runs/access.ts';
import type { GitHubJobParts } from '../parts.ts';
import { recordOf } from './record.ts';

// A name with anything else in it could be written to read as part of the request.
const PLAIN_BRANCH = /^[\w./-]{1,100}$/;

/** The key of the message's one request, unless it has been made. One that was over a limit does not count. */
async function freeKey({ runs }: GitHubJobParts, lane: string): Promise<string | undefined> {
  for (let count = 0; ; count++) {
    const key = `fix:${lane}:${count}`;
    const earlier = await runs.find({ origin: 'slack', key });
    if (!earlier) return key;
    if (earlier.admitted) return undefined;
  }
}

/** Makes a request in the message's thread, as the person who pressed. */
export async function pressProposeFix(parts: GitHubJobParts, press: Press): Promise<string | undefined> {
  const { value, actor, messageId, destination } = press;
  const [repo = '', commit = ''] = value.split(' ');
  const record = await recordOf(parts, { repo, commit });
  if (!record || record.passes) return 'This commit no longer fails.';
  const { channel, thread = messageId } = destination;
  const lane = `${channel}:${thread}`;
  const key = await freeKey(parts, lane);
  if (!key) return 'A fix has been asked for already. See the thread, and mention me there for anything more.';

  const { pullRequest, branch = '' } = record;
  const trigger: Trigger = {
    ...{ origin: 'slack', key, lane, messageId, actor, sentAt: parts.clock.now(), destination: { channel, thread } },
    ...{ automated: false, authority: 'propose', suggested: true },
    audience: await parts.chat.audienceAt(channel),
    // So that it gets a run of its own. Taken into one under way, it would no longer count as suggested.
    rich: true,
    text: prompt('fix-ci', { repo, commit, pullRequest, branch: PLAIN_BRANCH.test(branch) && branch }),
  };
  // Asked now as well as later, or someone who may not ask would use up the one request.
  const run = { id: key, trigger, state: { is: 'accepted' } as const, version: 0, createdAt: 0, admitted: false };
  const refused = await refusal(parts, run);
  if (!refused) await parts.accept(trigger);
  return refused;
}
