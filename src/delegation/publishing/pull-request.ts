import type { Commit, Outcome, Proposal, Target } from '../../../ports/change.ts';
import { messageOf, shortCommit } from '../../text.ts';
import { certainty, openOnce, type PublishingParts, patiently, screened } from './once.ts';
import { type Credits, pullRequestText } from './page-text.ts';

const compareHead = (found: string | undefined, { id }: Commit) =>
  found === id ? [] : [`its head is ${found ? shortCommit(found) : 'missing'}, not ${shortCommit(id)}`];

export async function publishCommit(
  { publisher: { branches, pullRequests }, effects, redactor }: PublishingParts,
  proposal: Proposal,
  { target, commit, draft, credits }: { target: Target; commit: Commit; draft: boolean; credits: Credits },
): Promise<Outcome> {
  const { branch } = proposal;
  const { repository, base, item } = target;
  const { stage, id } = commit;
  const repo = repository.name;
  const pushed = async () => ((await branches.readBack(repository, branch)) === id ? id : undefined);
  const find = () => pullRequests.find(repo, branch);
  let isPushed = false;
  try {
    const push = { repository, stage, branch, commit: id, changesCi: item.touches?.includes('ci') ?? false };
    const perform = () => branches.push(push).then(() => id);
    await patiently(() => effects.once({ key: `push:${stage}:${id}`, perform, lookUp: pushed }));
    isPushed = true;
    if (repository.kind === 'folder') {
      return { is: 'published', mismatches: compareHead(await branches.readBack(repository, branch), commit) };
    }

    const text = await screened(redactor, pullRequestText(proposal, target, commit, credits));
    const open = () => pullRequests.open({ repo, branch, base, draft, ...text });
    const number = await patiently(() => openOnce(effects, `pull-request:${stage}`, { open, find }));
    const found = await patiently(() => pullRequests.readBack(repo, number)).catch((error) => {
      throw new Error(`Pull request #${number} was opened, but could not be read back. ${messageOf(error)}`);
    });
    const mismatches = [
      ...compareHead(found.head, commit),
      ...(found.base === base ? [] : [`its base is ${found.base}, not ${base}`]),
      ...(found.state === 'open' ? [] : [`it is ${found.state}`]),
      ...(draft && !found.draft ? ['it is not a draft'] : []),
    ];
    return { is: 'published', page: { number, url: found.url, draft: found.draft }, mismatches };
  } catch (error) {
    return {
      is: 'interrupted',
      pushed: isPushed ? 'yes' : await certainty(pushed()),
      opened: isPushed && repository.kind === 'hosted' ? await certainty(find()) : 'no',
      problem: messageOf(error),
    };
  }
}
