import type { Proposal, Target } from '../../../ports/change.ts';
import type { Block, Message, Span } from '../../../ports/message.ts';
import type { Decision } from '../../../ports/run.ts';
import { bold, code, facts, line, person, quote } from '../../conversation/message.ts';
import { needsCoder, titleOf } from './work-order.ts';

const GUARDED = { ci: 'CI configuration', submodules: 'submodules' };

function outputOf(proposal: Proposal, target: Target): (string | Span)[] {
  const { item, repository, base } = target;
  if (item.output === 'issue') return ['an issue titled ', bold(titleOf(proposal, target)), ', with exactly this text'];
  const titled = item.title ? [', titled ', bold(item.title)] : [];
  return [repository.kind === 'hosted' ? 'a pull request into ' : 'a local branch from ', code(base), ...titled];
}

function targetBlocks(proposal: Proposal, target: Target, index: number): Block[] {
  const { item, repository } = target;
  const several = proposal.targets.length > 1;
  const touches = needsCoder(target) && item.touches?.map((part) => GUARDED[part]).join(' and ');
  return [
    line(
      several ? `${index + 1}. ` : '',
      bold(repository.name),
      several ? ` (${item.role}): ` : ': ',
      ...outputOf(proposal, target),
    ),
    quote(item.task),
    ...(touches ? [facts([['May change', touches]])] : []),
  ];
}

export function decisionLine({ verdict, by, waived }: Decision): Block {
  if (waived) return line('Started at the request of ', person(by), ', since beavers.toml asks for no approval here.');
  if (verdict === 'expired')
    return line('This order waited more than 24 hours, so it was not run. Ask again for a new one.');
  return verdict === 'approved'
    ? line('Approved by ', person(by), '.')
    : line('Rejected by ', person(by), '. Nothing was changed.');
}

/** Every word that the coder will be given, as literal text. An outcome takes the place of the buttons. */
export function orderCard(runId: string, proposal: Proposal, outcome?: Block): Message {
  const { order, targets, branch, digest } = proposal;
  const rows: ([string, string | Span] | false)[] = [
    order.links !== undefined && ['Links', order.links],
    ['Stops at', order.stopAt],
    targets.some(needsCoder) && ['Branch', code(branch)],
    !targets.every(needsCoder) && [
      'Added below each issue',
      "the requester's name, and links to this thread and the other results",
    ],
  ];
  const blocks = [
    line(bold(order.summary)),
    ...targets.flatMap((target, index) => targetBlocks(proposal, target, index)),
    facts(rows.filter((row) => row !== false)),
  ];
  if (outcome) return { title: 'Work order', blocks: [...blocks, outcome] };
  const value = `${runId} ${digest}`;
  return {
    title: 'Work order',
    blocks,
    buttons: [
      { label: 'Approve', action: 'approve', value, style: 'primary' },
      { label: 'Reject', action: 'reject', value, style: 'danger' },
    ],
  };
}
