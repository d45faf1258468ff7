import type { Certainty, Commit, Outcome, Receipt, Result } from '../../../ports/change.ts';
import type { Block, Button, Message } from '../../../ports/message.ts';
import {
  bold,
  code,
  codeBlock,
  facts,
  line,
  type MaybeRow,
  person,
  present,
  type Row,
} from '../../conversation/message.ts';
import { oneLine } from '../../secrets/sanitise.ts';
import { shortCommit } from '../../text.ts';
import { doubtAbout, failuresOf, headOf, mayExist, needsOverride } from '../gates/verdict.ts';
import { branchOf } from '../order/work-order.ts';
import { checkRows, name, names } from './check-rows.ts';

type Published = Outcome & { is: 'published' };

const OUTPUTS_SHOWN = 3;

function commitRows({ target, commit, outcome }: Result): MaybeRow[] {
  if (!commit) return [];
  const { id, files, start, baseCommit, merges } = commit;
  const head = headOf(commit, outcome);
  const sum = (side: 'added' | 'removed') => files.reduce((total, file) => total + file[side], 0);
  const at = (branch: string, tip: string) => [name(branch), ' at ', code(shortCommit(tip))];
  return [
    ['Commit', code(shortCommit(head)), ' on top of ', ...at(target.existing?.branch ?? target.base, start)],
    merges && ['Merges', ...at(target.base, baseCommit)],
    head !== id && ['Tree', 'equal to that of the checked commit, ', code(shortCommit(id))],
    ['Files', ...names(files.map(({ path }) => path)), ` (+${sum('added')} −${sum('removed')})`],
    ...checkRows(commit, target.base),
  ];
}

function signatureRow({ signature, head, page }: Published, commit: Commit): MaybeRow {
  if (signature?.verified) return ['Signature', 'verified by GitHub'];
  if (!commit.signed && (head ?? commit.id) === commit.id) return false;
  if (!page) return ['Signature', 'signed'];
  return [
    'Signature',
    signature ? `NOT verified by GitHub (${oneLine(signature.reason)})` : 'GitHub did not say whether it is verified',
  ];
}

function publishedRows(outcome: Published, { target, commit }: Result): MaybeRow[] {
  const { page, mismatches, assignee } = outcome;
  const readBack = (matching: string): Row => [
    'Read back',
    mismatches.length > 0 ? `DOES NOT MATCH: ${mismatches.join('; ')}` : matching,
  ];
  const link = { text: page?.url ?? '', url: page?.url };
  if (!commit) return [['Issue', link], readBack('GitHub shows this title and text, and the issue is open')];
  return [
    page && [page.draft ? 'Draft pull request' : 'Pull request', target.existing ? 'added to ' : '', link],
    page?.draft && target.existing?.draft === false && ['Note', 'it was ready for review, and is now a draft'],
    assignee && [
      'Assigned to',
      assignee.assigned ? assignee.login : `nobody, since GitHub did not take ${assignee.login}`,
    ],
    signatureRow(outcome, commit),
    readBack(page ? 'GitHub shows this commit and base, and the pull request is open' : 'the branch is at this commit'),
  ];
}

const was = (certainty: Certainty, done: string) =>
  ({ yes: `was ${done}`, no: `was not ${done}`, unknown: `may have been ${done}` })[certainty];

function rowsOf(result: Result): MaybeRow[] {
  const { target, commit, outcome } = result;
  const branch = name(branchOf(target));
  switch (outcome.is) {
    case 'unchanged':
      return [['Result', 'no change was committed, so there is nothing to publish']];
    case 'refused':
      return outcome.reasons.map((reason) => ['Refused', oneLine(reason)]);
    case 'ready':
    case 'withheld':
      return [...commitRows(result), ['Result', commit ? 'not published' : 'the issue was not opened']];
    case 'published':
      return [commit && ['Branch', branch], ...commitRows(result), ...publishedRows(outcome, result)];
    case 'interrupted':
      return [
        commit && ['Branch', branch, ` ${was(outcome.pushed, 'pushed')}`],
        ...commitRows(result),
        target.repository.kind === 'hosted' &&
          !target.existing && [commit ? 'Pull request' : 'Issue', was(outcome.opened, 'opened')],
        ['Publishing failed', oneLine(outcome.problem)],
      ];
  }
}

function blocksOf(result: Result): Block[] {
  const outputs = new Set(failuresOf(result.commit).flatMap(({ failure }) => failure.output || []));
  return [
    line(bold(result.target.repository.name)),
    facts([
      ...rowsOf(result),
      result.leftUncommitted && ['Note', 'the coder left uncommitted files, which were discarded'],
    ]),
    ...[...outputs].slice(0, OUTPUTS_SHOWN).map(codeBlock),
  ];
}

function headline({ results, unlinked }: Receipt): string {
  const due = results.filter(({ outcome }) => outcome.is !== 'unchanged');
  if (!due.some(mayExist)) return 'nothing published';
  if (unlinked || due.some(({ outcome }) => outcome.is !== 'published')) return 'publishing did not finish';
  if (due.some(({ outcome }) => 'mismatches' in outcome && outcome.mismatches.length > 0)) {
    return 'published, but the read-back differs';
  }
  const doubts = new Set(due.flatMap(({ commit }) => (commit && doubtAbout(commit)) || []));
  return ['published', ...doubts].join(', ');
}

export const isPublished = (receipt: Receipt): boolean => /^published(?!, but)/.test(headline(receipt));

/** It takes facts and no prose, so a model can neither write nor alter it. */
export function renderReceipt(receipt: Receipt): Message {
  const { failure, unlinked, draftedBy, results } = receipt;
  const rows = present([
    failure && ['Stopped', oneLine(failure)],
    unlinked && ['Linking the results failed', oneLine(unlinked)],
    draftedBy && ['Failing checks accepted by', person(draftedBy)],
  ]);
  return {
    title: `Receipt: ${headline(receipt)}`,
    blocks: [...results.flatMap(blocksOf), ...(rows.length > 0 ? [facts(rows)] : [])],
  };
}

/** The buttons of a receipt whose work is kept. The first publishes it. */
export function offerFor(receipt: Receipt, value: string): [Button, Button] {
  const isRetry = receipt.unlinked !== undefined || receipt.results.some(({ outcome }) => outcome.is === 'interrupted');
  const label = needsOverride(receipt) ? 'Publish as draft' : isRetry ? 'Retry' : 'Publish';
  return [
    { label, action: 'approve', value, style: 'primary' },
    { label: 'Discard', action: 'reject', value, style: 'danger' },
  ];
}
