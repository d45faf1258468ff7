import type { Attempt, CheckResult, Commit, Failure, TestChange } from '../../../ports/change.ts';
import type { Span } from '../../../ports/message.ts';
import type { Check } from '../../../ports/recipe.ts';
import { code, type MaybeRow, type Part, present, type Row } from '../../conversation/message.ts';
import { oneLine } from '../../secrets/sanitise.ts';
import { clip, counted, duration } from '../../text.ts';
import { failuresOf } from '../gates/verdict.ts';

const ITEMS_SHOWN = 15;
const MISSING_PROGRAM = /(?:: |^)([\w.+/~-]{1,100}): (?:command )?not found$/m;

// A coder chooses the names of files and tests, and one with a line break could pose as a row of the receipt.
export const name = (text: string): Span => code(clip(oneLine(text), 200));

export function listed<Item>(items: Item[], show: (item: Item) => Part[]): Part[] {
  const shown = items.slice(0, ITEMS_SHOWN).flatMap((item, index) => [index > 0 ? ', ' : '', ...show(item)]);
  return items.length > ITEMS_SHOWN ? [...shown, ` and ${items.length - ITEMS_SHOWN} more`] : shown;
}

export const names = (texts: string[]): Part[] => listed(texts, (text) => [name(text)]);

/** What a person can do about these failures, as far as code can tell. */
export function fixRows(failures: Failure[]): MaybeRow[] {
  const hosts = [...new Set(failures.flatMap(({ blockedHosts }) => blockedHosts))];
  const missing = [...new Set(failures.flatMap(({ output }) => MISSING_PROGRAM.exec(output)?.[1] ?? []))];
  return [
    hosts.length > 0 && [
      'Blocked by the sandbox',
      ...names(hosts),
      '. To allow a host, add it to [sandbox] hosts in beavers.toml',
    ],
    missing.length > 0 && [
      'Missing in the sandbox',
      ...names(missing),
      '. Install it where sandboxes run, or name it in setup or toolchains in beavers.toml',
    ],
  ];
}

export function checkRow(check: Pick<Check, 'name' | 'command'> & Attempt): Row {
  const [label, command] = [oneLine(check.name), name(check.command)];
  if (check.status === 'passed') {
    const skips = check.testsSkipped ? `, with ${counted(check.testsSkipped, 'test')} skipped` : '';
    const flaky = check.flaky ? '. Flaky: it failed the first time' : '';
    return [label, command, ` passed in a clean sandbox (${duration((check.seconds ?? 0) * 1000)})${skips}${flaky}`];
  }
  const { status, failure } = check;
  if (status === 'failed') return [label, command, ` failed in a clean sandbox (${failure.ending})`];
  if (failure.command === check.command) return [label, command, ` could not run (${failure.ending})`];
  return [label, command, ' could not run, because ', name(failure.command), ` failed first (${failure.ending})`];
}

function comparedRow(check: CheckResult, base: string, verified: boolean): Row {
  if (check.status === 'passed') {
    return verified
      ? checkRow(check)
      : [oneLine(check.name), 'not verified, though ', name(check.command), ' exited with 0'];
  }
  const baseline = name(check.baseline ?? base);
  const onBase = {
    passes: ['. It passes on ', baseline],
    fails: ['. The same happens on ', baseline, ', without this change'],
    unknown: ['. There is no like result from ', baseline, ' to compare it with'],
  };
  return [...checkRow(check), ...onBase[check.onBase]];
}

function untestedRow({ checks, skipped, leftToCi }: Commit): MaybeRow {
  if (leftToCi) return ['CI', "the tests are left to GitHub's checks on this commit, so it starts as a draft"];
  if (checks.some(({ kind }) => kind === 'tests')) return false;
  return [
    'Tests',
    skipped > 0 ? 'not tested' : 'not tested. No test command was found; one can be set in beavers.toml',
  ];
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
  return present([
    ...shown.slice(0, ITEMS_SHOWN).map((check) => comparedRow(check, base, altered.length === 0)),
    untestedRow(commit),
    others.length > 0 && ['Other checks', others.join('; ')],
    altered.length > 0 && ['Not verified', 'the change alters how the checks run, in ', ...names(altered)],
    ...fixRows(failuresOf(commit).map(({ failure }) => failure)),
    ...testChangeRows(commit.testChanges),
  ]);
}
