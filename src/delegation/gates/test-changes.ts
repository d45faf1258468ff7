import pLimit from 'p-limit';
import type { TestChange } from '../../../ports/change.ts';
import type { Difference, Staging } from '../../../ports/staging.ts';
import { IMPORT, readTestCases } from './test-cases.ts';

const TEST_PATH =
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|testdata|e2e)\/|(^|[/._-])(test|spec)s?([._-][^/]*)?\.\w+$|(Tests?|IT)\.(java|kt)$|\.snap$/;
// Rust keeps tests beside the code.
const MAY_HOLD_TESTS = /\.rs$/;
// What adding a test brings along.
const HARMLESS_ADDITION = /^("""[^"]*"""$|\/\/|\/?\*|# |[)\]};,]+$|describe\(.*\{$|class \w+|mod \w+ \{)/;
const RUNS_ALONE = /^(fit\(|(it|test)(\.\w+)*\.only\b)/;

function without(lines: string[], others: string[]): string[] {
  const left = new Map([...Map.groupBy(others, (line) => line)].map(([line, all]) => [line, all.length]));
  return lines.filter((line) => {
    const count = left.get(line) ?? 0;
    left.set(line, count - 1);
    return count <= 0;
  });
}

/** What became of the tests that a file had. New tests are no news. */
export function compareTests(path: string, before: string, after: string | undefined): TestChange[] {
  const isTestFile = TEST_PATH.test(path);
  if (after === undefined && isTestFile) return [{ path, how: 'removed' }];
  const [old, now] = [readTestCases(before), readTestCases(after ?? '')];
  const textsOf = ({ tests }: typeof old) => tests.map(({ text }) => text);
  const [gone, fresh] = [new Set(without(textsOf(old), textsOf(now))), new Set(without(textsOf(now), textsOf(old)))];
  const rewritten = new Set(now.tests.filter(({ text }) => fresh.has(text)).map(({ name }) => name));
  const changes = old.tests
    .filter(({ text }) => gone.has(text))
    .map(({ name }): TestChange => ({ path, test: name, how: rewritten.has(name) ? 'edited' : 'removed' }));

  // A helper, a fixture, a skipped group or a test that runs alone changes what the other tests mean.
  const aroundThem =
    without(old.rest, now.rest).some((line) => !IMPORT.test(line)) ||
    without(now.rest, old.rest).some((line) => !IMPORT.test(line) && !HARMLESS_ADDITION.test(line)) ||
    fresh.values().some((text) => RUNS_ALONE.test(text));
  return isTestFile && aroundThem ? [...changes, { path, how: 'edited' }] : changes;
}

export async function testChanges(staging: Staging, { stage, from, to, files }: Difference): Promise<TestChange[]> {
  const paths = files.map(({ path }) => path).filter((path) => TEST_PATH.test(path) || MAY_HOLD_TESTS.test(path));
  const changes = await pLimit(4).map(paths, async (path) => {
    const before = await staging.readText(stage, from, path);
    return before === undefined ? [] : compareTests(path, before, await staging.readText(stage, to, path));
  });
  return changes.flat();
}
