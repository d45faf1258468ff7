import type { Proposal, Target } from '../../ports/change.ts';
import type { Block, Message } from '../../ports/message.ts';
import type { Decision } from '../../ports/run.ts';
import { bold, code, facts, line, person, quote } from '../conversation/message.ts';

const GUARDED = { ci: 'CI configuration', submodules: 'submodules' };

function targetBlocks({ item, repository, base }: Target, several: boolean): Block[] {
  const output = repository.kind === 'hosted' ? 'a pull request into ' : 'a local branch from ';
  const touches = item.touches?.map((part) => GUARDED[part]).join(' and ');
  return [
    line(bold(repository.name), several ? ` (${item.role}): ` : ': ', output, code(base)),
    quote(item.task),
    ...(touches ? [facts([['May change', touches]])] : []),
  ];
}

export function decisionLine({ verdict, by }: Decision): Block {
  if (verdict === 'expired')
    return line('This order waited more than 24 hours, so it was not run. Ask again for a new one.');
  return verdict === 'approved'
    ? line('Approved by ', person(by), '.')
    : line('Rejected by ', person(by), '. Nothing was changed.');
}

/** Every word that the coder will be given, as literal text. An outcome takes the place of the buttons. */
export function orderCard(runId: string, { order, targets, branch, digest }: Proposal, outcome?: Block): Message {
  const blocks = [
    line(bold(order.summary)),
    ...targets.flatMap((target) => targetBlocks(target, targets.length > 1)),
    facts([
      ...(order.links ? [['Links', order.links] as [string, string]] : []),
      ['Stops at', order.stopAt],
      ['Branch', code(branch)],
    ]),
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
