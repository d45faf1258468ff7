import type { Certainty, Commit, Outcome, Receipt, Result } from '../../../ports/change.ts';
import type { Block, Button, Message } from '../../../ports/message.ts';
import { bold, code, codeBlock, facts, line, person } from '../../conversation/message.ts';
import { oneLine } from '../../secrets/sanitise.ts';
import { shortCommit } from '../../text.ts';
import { doubtAbout, failuresOf, needsOverride } from '../gates/verdict.ts';
import { checkRows, listed, name, type Row } from './check-rows.ts';

const OUTPUTS_SHOWN = 3;

function commitRows({ target, commit }: Result): Row[] {
  if (!commit) return [];
  const { id, files, baseCommit } = commit;
  const sum = (side: 'added' | 'removed') => files.reduce((total, file) => total + file[side], 0);
  return [
    ['Commit', code(shortCommit(id)), ' on top of ', code(target.base), ' at ', code(shortCommit(baseCommit))],
    ['Files', ...listed(files, ({ path }) => [name(path)]), ` (+${sum('added')} −${sum('removed')})`],
    ...checkRows(commit, target.base),
  ];
}

function publishedRows({ page, mismatches }: Outcome & { is: 'published' }, commit: Commit | undefined): Row[] {
  const readBack = (matching: string): Row => [
    'Read back',
    mismatches.length > 0 ? `DOES NOT MATCH: ${mismatches.join('; ')}` : matching,
  ];
  if (!page) return [readBack('the branch is at this commit')];
  const link = { text: page.url, url: page.url };
  if (!commit) return [['Issue', link], readBack('GitHub shows this title and text, and the issue is open')];
  return [
    [page.draft ? 'Draft pull request' : 'Pull request', link],
    readBack('GitHub shows this commit and base, and the pull request is open'),
  ];
}

const was = (certainty: Certainty, done: string) =>
  ({ yes: `was ${done}`, no: `was not ${done}`, unknown: `may have been ${done}` })[certainty];

function rowsOf(result: Result, branch: string): Row[] {
  const { target, commit, outcome } = result;
  switch (outcome.is) {
    case 'unchanged':
      return [['Result', 'no change was committed, so there is nothing to publish']];
    case 'refused':
      return outcome.reasons.map((reason) => ['Refused', oneLine(reason)]);
    case 'ready':
    case 'withheld':
      return [...commitRows(result), ['Result', commit ? 'not published' : 'the issue was not opened']];
    case 'published':
      return [
        ...(commit ? [['Branch', code(branch)] as Row] : []),
        ...commitRows(result),
        ...publishedRows(outcome, commit),
      ];
    case 'interrupted': {
      const rows: (Row | false | undefined)[] = [
        commit && ['Branch', code(branch), ` ${was(outcome.pushed, 'pushed')}`],
        ...commitRows(result),
        target.repository.kind === 'hosted' && [commit ? 'Pull request' : 'Issue', was(outcome.opened, 'opened')],
        ['Publishing failed', oneLine(outcome.problem)],
      ];
      return rows.filter((row) => Array.isArray(row));
    }
  }
}

function blocksOf(result: Result, branch: string): Block[] {
  const left: Row[] = result.leftUncommitted
    ? [['Note', 'the coder left uncommitted files, which were discarded']]
    : [];
  const outputs = new Set(failuresOf(result.commit).flatMap(({ failure }) => failure.output || []));
  return [
    line(bold(result.target.repository.name)),
    facts([...rowsOf(result, branch), ...left]),
    ...[...outputs].slice(0, OUTPUTS_SHOWN).map(codeBlock),
  ];
}

const mayExist = ({ outcome }: Result) =>
  outcome.is === 'published' || (outcome.is === 'interrupted' && (outcome.pushed !== 'no' || outcome.opened !== 'no'));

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
export function renderReceipt(receipt: Receipt, branch: string): Message {
  const { failure, unlinked, draftedBy, results } = receipt;
  const notes: (Row | '' | undefined)[] = [
    failure && ['Stopped', oneLine(failure)],
    unlinked && ['Linking the results failed', oneLine(unlinked)],
    draftedBy && ['Failing checks accepted by', person(draftedBy)],
  ];
  const rows = notes.filter((row) => Array.isArray(row));
  return {
    title: `Receipt: ${headline(receipt)}`,
    blocks: [...results.flatMap((result) => blocksOf(result, branch)), ...(rows.length > 0 ? [facts(rows)] : [])],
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
