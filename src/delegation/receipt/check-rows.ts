import type { CheckResult, Commit, TestChange } from '../../../ports/change.ts';
import type { Span } from '../../../ports/message.ts';
import { code } from '../../conversation/message.ts';
import { clip } from '../../reading/bounded.ts';
import { oneLine } from '../../secrets/sanitise.ts';
import { counted, duration } from '../../text.ts';
import { type FailedCheck, failuresOf } from '../gates/verdict.ts';

export type Parts = (string | Span)[];
export type Row = [label: string, ...Parts];

const ITEMS_SHOWN = 15;

// A coder chooses the names of files and tests, and one with a line break could pose as a row of the receipt.
export const name = (text: string): Span => code(clip(oneLine(text), 200));

export function listed<Item>(items: Item[], show: (item: Item) => Parts): Parts {
  const shown = items.slice(0, ITEMS_SHOWN).flatMap((item, index) => [index > 0 ? ', ' : '', ...show(item)]);
  return items.length > ITEMS_SHOWN ? [...shown, ` and ${items.length - ITEMS_SHOWN} more`] : shown;
}

export function howItFailed({ status, command, failure }: Pick<FailedCheck, 'status' | 'command' | 'failure'>): Parts {
  if (status === 'failed') return [name(command), ` failed in a clean sandbox (${failure.ending})`];
  const cause = failure.command === command ? ' found a program missing' : ' failed';
  return ['could not run: ', name(failure.command), `${cause} (${failure.ending})`];
}

export function blockedRow(hosts: string[]): Row[] {
  const fix = '. To allow one, add it to [sandbox] hosts in beavers.toml';
  return hosts.length > 0
    ? [['Blocked by the sandbox', ...listed([...new Set(hosts)], (host) => [name(host)]), fix]]
    : [];
}

function checkRow(check: CheckResult, base: string, verified: boolean): Row {
  const label = oneLine(check.name);
  if (check.status !== 'passed') {
    const onBase = {
      passes: ['. It passes on ', name(base)],
      fails: [
        check.status === 'failed' ? '. It fails on ' : '. Nor can it on ',
        name(base),
        check.status === 'failed' ? ' too' : '',
      ],
      unknown: ['. There is no like result from ', name(base), ' to compare it with'],
    };
    return [label, ...howItFailed(check), ...onBase[check.onBase]];
  }
  if (!verified) return [label, 'not verified, though ', name(check.command), ' exited with 0'];
  const flaky = check.flaky ? '. Flaky: it failed the first time' : '';
  return [label, name(check.command), ` passed in a clean sandbox (${duration((check.seconds ?? 0) * 1000)})${flaky}`];
}

function testChangeRows(changes: TestChange[]): Row[] {
  return (['removed', 'edited'] as const).flatMap((how): Row[] => {
    const these = changes.filter((change) => change.how === how);
    const show = ({ path, test }: TestChange) => (test === undefined ? [name(path)] : [name(test), ' in ', name(path)]);
    return these.length > 0 ? [[`Tests ${how}`, ...listed(these, show)]] : [];
  });
}

/** What the checks found, as both the receipt and the pull request give it. */
export function checkRows(commit: Commit, base: string): Row[] {
  const { checks, skipped, altered } = commit;
  const isPlainPass = (check: CheckResult) => check.status === 'passed' && !check.flaky;
  const shown = checks.length > ITEMS_SHOWN ? checks.toSorted((a, b) => +isPlainPass(a) - +isPlainPass(b)) : checks;
  const unshown = shown.slice(ITEMS_SHOWN);
  const others = [
    unshown.length > 0 && `${unshown.length} more ran, of which ${unshown.filter(isPlainPass).length} passed at once`,
    skipped > 0 && `${counted(skipped, 'check')} skipped, since the change touches none of their paths`,
  ].filter(Boolean);
  const rows: (Row | false)[] = [
    ...shown.slice(0, ITEMS_SHOWN).map((check) => checkRow(check, base, altered.length === 0)),
    !checks.some(({ kind }) => kind === 'tests') && [
      'Tests',
      skipped > 0 ? 'not tested' : 'not tested. No test command was found; one can be set in beavers.toml',
    ],
    others.length > 0 && ['Other checks', others.join('; ')],
    altered.length > 0 && [
      'Not verified',
      'the change alters how the checks run, in ',
      ...listed(altered, (path) => [name(path)]),
    ],
    ...blockedRow(failuresOf(commit).flatMap(({ failure }) => failure.blockedHosts)),
    ...testChangeRows(commit.testChanges),
  ];
  return rows.filter((row) => row !== false);
}
