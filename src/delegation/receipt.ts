import type { ChangedFile, Commit, Outcome, Receipt, Result, TestResult } from '../../ports/change.ts';
import type { Block, Message, Span } from '../../ports/message.ts';
import { bold, code, codeBlock, facts, line } from '../conversation/message.ts';
import { oneLine } from '../secrets/sanitise.ts';
import { counted, duration, shortCommit } from '../text.ts';

type Parts = (string | Span)[];
type Row = [string, ...Parts];

const FILES_SHOWN = 15;
// A coder chooses file names, and one with a line break could pose as a row of the receipt.
const name = (path: string) => code(oneLine(path));
const names = (paths: string[]) =>
  paths.slice(0, FILES_SHOWN).flatMap((path, index) => [index > 0 ? ', ' : '', name(path)]);

export function testSummary(tests: TestResult): Parts {
  switch (tests.status) {
    case 'not tested':
      return ['not tested'];
    case 'passed':
      return [code(tests.command), ` passed in a clean sandbox (${duration(tests.seconds * 1000)})`];
    case 'not verified':
      return ['not verified: the change alters how ', code(tests.command), ' runs, in ', ...names(tests.altered)];
    case 'failed':
      return [code(tests.command), ` failed in a clean sandbox (${tests.ending})`];
    case 'could not run':
      return ['could not run: the set-up command ', code(tests.command), ` failed (${tests.ending})`];
  }
}

function fileSummary(files: ChangedFile[]): Parts {
  const sum = (count: (file: ChangedFile) => number) => files.reduce((total, file) => total + count(file), 0);
  const more = files.length > FILES_SHOWN ? ` and ${counted(files.length - FILES_SHOWN, 'more file')}` : '';
  return [
    ...names(files.map(({ path }) => path)),
    more,
    ` (+${sum((file) => file.added)} −${sum((file) => file.removed)})`,
  ];
}

function commitRows({ candidate }: Result, { id, files, tests }: Commit): Row[] {
  const hint = candidate.commands.test ? '' : '. No test command was found; one can be set in beavers.toml';
  return [
    [
      'Commit',
      code(shortCommit(id)),
      ' on top of ',
      code(candidate.target.base),
      ' at ',
      code(shortCommit(candidate.baseCommit)),
    ],
    ['Files', ...fileSummary(files)],
    ['Tests', ...testSummary(tests), hint],
  ];
}

function publishedRows({ pullRequest, mismatches }: Outcome & { is: 'published' }): Row[] {
  const matching = pullRequest
    ? 'GitHub shows this commit and base, and the pull request is open'
    : 'the branch is at this commit';
  const readBack: Row = ['Read back', mismatches.length > 0 ? `DOES NOT MATCH: ${mismatches.join('; ')}` : matching];
  if (!pullRequest) return [readBack];
  return [
    [pullRequest.draft ? 'Draft pull request' : 'Pull request', { text: pullRequest.url, url: pullRequest.url }],
    readBack,
  ];
}

function rowsOf(result: Result, branch: string): Row[] {
  const { outcome } = result;
  switch (outcome.is) {
    case 'unchanged':
      return [['Result', 'no change was committed, so there is nothing to publish']];
    case 'refused':
      return outcome.reasons.map((reason) => ['Refused', oneLine(reason)]);
    case 'ready':
    case 'withheld':
      return [...commitRows(result, outcome.commit), ['Result', 'not published']];
    case 'published':
      return [['Branch', code(branch)], ...commitRows(result, outcome.commit), ...publishedRows(outcome)];
    case 'interrupted': {
      const pushed = {
        yes: ' was pushed',
        no: ' was not pushed',
        unknown: ' may have been pushed; look before you ask again',
      };
      return [
        ['Branch', code(branch), pushed[outcome.pushed]],
        ...commitRows(result, outcome.commit),
        ['Publishing failed', oneLine(outcome.problem)],
      ];
    }
  }
}

function blocksOf(result: Result, branch: string): Block[] {
  const { candidate, outcome } = result;
  const left: Row[] = candidate.leftUncommitted
    ? [['Note', 'the coder left uncommitted files, which were discarded']]
    : [];
  const output = 'commit' in outcome && 'output' in outcome.commit.tests ? outcome.commit.tests.output : '';
  return [
    line(bold(candidate.target.repository.name)),
    facts([...rowsOf(result, branch), ...left]),
    ...(output ? [codeBlock(output)] : []),
  ];
}

function headline({ results }: Receipt): string {
  const outcomes = results.map(({ outcome }) => outcome).filter(({ is }) => is !== 'unchanged');
  if (
    !outcomes.some((outcome) => outcome.is === 'published' || (outcome.is === 'interrupted' && outcome.pushed !== 'no'))
  ) {
    return 'nothing published';
  }
  if (outcomes.some(({ is }) => is !== 'published')) return 'publishing did not finish';
  const published = outcomes.filter((outcome) => outcome.is === 'published');
  if (published.some(({ mismatches }) => mismatches.length > 0)) return 'published, but the read-back differs';
  const doubt = published.find(({ commit }) => commit.tests.status !== 'passed')?.commit.tests.status;
  return doubt ? `published, ${doubt}` : 'published';
}

export const isPublished = (receipt: Receipt): boolean => /^published(, not|$)/.test(headline(receipt));

/** It takes facts and no prose, so a model can neither write nor alter it. */
export function renderReceipt(receipt: Receipt, branch: string): Message {
  const failure = receipt.failure ? [facts([['Stopped', oneLine(receipt.failure)]])] : [];
  return {
    title: `Receipt: ${headline(receipt)}`,
    blocks: [...failure, ...receipt.results.flatMap((result) => blocksOf(result, branch))],
  };
}
