import type { Outcome, Proposal, Target } from '../../../ports/change.ts';
import { HOUR_MS } from '../../durations.ts';
import { messageOf } from '../../text.ts';
import { APPROVAL_MS } from '../order/approval.ts';
import { certainty, openOnce, type PublishingParts, patiently, screened } from './once.ts';
import { type Credits, issueText, markerOf } from './page-text.ts';

const CLOCK_SKEW_MS = HOUR_MS;

export async function publishIssue(
  { publisher: { issues }, effects, redactor }: PublishingParts,
  proposal: Proposal,
  target: Target,
  credits: Credits,
): Promise<Outcome> {
  const repo = target.repository.name;
  const find = () => issues.find(repo, markerOf(proposal), proposal.expiresAt - APPROVAL_MS - CLOCK_SKEW_MS);
  try {
    const text = await screened(redactor, issueText(proposal, target, credits));
    const open = () => issues.open({ repo, ...text });
    // Not repeated at once: GitHub would take a second issue while it is still slowly making the first.
    const number = await openOnce(effects, `issue:${proposal.digest}:${repo}`, { open, find });
    const found = await patiently(() => issues.readBack(repo, number)).catch((error) => {
      throw new Error(`Issue #${number} was opened, but could not be read back. ${messageOf(error)}`);
    });
    const mismatches = [
      ...(found.title === text.title ? [] : ['its title differs']),
      ...(found.body.replaceAll('\r\n', '\n').startsWith(text.body) ? [] : ['its text differs']),
      ...(found.state === 'open' ? [] : [`it is ${found.state}`]),
    ];
    return { is: 'published', page: { number, url: found.url, draft: false }, mismatches };
  } catch (error) {
    return { is: 'interrupted', pushed: 'no', opened: await certainty(find()), problem: messageOf(error) };
  }
}
