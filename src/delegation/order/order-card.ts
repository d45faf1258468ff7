import type { Proposal, Target } from '../../../ports/change.ts';
import type { Block, Message, Span } from '../../../ports/message.ts';
import type { Decision } from '../../../ports/run.ts';
import { bold, code, codeBlock, facts, line, person, quote } from '../../conversation/message.ts';
import { isPublic } from '../../reading/reading.ts';
import { branchOf, needsCoder } from './work-order.ts';

const GUARDED = { ci: 'CI configuration', submodules: 'submodules' };

function outputOf({ order }: Proposal, target: Target): (string | Span)[] {
  const { item, repository, base, title, existing } = target;
  if (item.output === 'issue') return ['an issue titled ', bold(title), ', with exactly this text'];
  if (existing) {
    const otherwise = typeof item.pullRequest === 'number' ? '' : ', or a new pull request if that has closed by then';
    return ['more commits on ', { text: `#${existing.number}`, url: existing.url }, otherwise];
  }
  const titled = title === order.summary ? [] : [', titled ', bold(title)];
  return [repository.kind === 'hosted' ? 'a pull request into ' : 'a local branch from ', code(base), ...titled];
}

function targetBlocks(proposal: Proposal, target: Target, index: number): Block[] {
  const { item, repository, base, existing, log } = target;
  const [number, role] = proposal.targets.length > 1 ? [`${index + 1}. `, ` (${item.role})`] : ['', ''];
  const touches = item.touches?.map((part) => GUARDED[part]).join(' and ');
  const heading = [
    line(
      number,
      bold(repository.name),
      isPublic(repository) ? ' (public)' : '',
      role,
      ': ',
      ...outputOf(proposal, target),
    ),
    quote(item.task),
  ];
  if (!needsCoder(target)) return heading;
  return [
    ...heading,
    ...(log ? [codeBlock(log)] : []),
    facts([
      ['Branch', code(branchOf(target))],
      item.mergeBase && ['Merges', code(base), ' into that branch'],
      existing?.draft === false && ['Unless its checks pass here', 'it becomes a draft'],
      touches && ['May change', touches],
      existing?.author && ['Needs the approval of', `its author, ${existing.author}`],
    ]),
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
  const { order, targets, digest, readPrivately = [] } = proposal;
  const blocks = [
    line(bold(order.summary)),
    ...targets.flatMap((target, index) => targetBlocks(proposal, target, index)),
    facts([
      order.links && ['Links', order.links],
      ['Stops at', order.stopAt],
      readPrivately.length > 0 && [
        'Take care',
        `this text will be public, and I wrote it after looking into ${readPrivately.slice(0, 5).join(', ')}, which is not`,
      ],
      !targets.every(needsCoder) && [
        'Added below each issue',
        "the requester's name, and links to this thread and any other results",
      ],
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
