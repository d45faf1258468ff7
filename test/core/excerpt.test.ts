import { describe, expect, test } from 'vitest';
import { logExcerpt, logPage } from '../../src/reading/forge-log.ts';
import { awkwardText, fc } from '../support/properties.ts';

async function* chunked(text, size = 65_536) {
  for (let start = 0; start < text.length; start += size) yield text.slice(start, start + size);
}

const excerptOf = (lines, options?) => logExcerpt(chunked([lines].flat(3).join('\n')), options);
const many = (count, line) => Array.from({ length: count }, (_, index) => line(index));
const NOISE = many(400, (index) => `copied layer ${index} of the image to the store`);
const EXIT = '##[error]Process completed with exit code 1.';
const step = (command, ...output) => [`##[group]Run ${command}`, command, '##[endgroup]', ...output.flat()];

const FAILURES = {
  jest: ['  ● cart › adds shipping', '    Expected: 50', '    Received: 49', '      at total (src/cart.js:4:9)'],
  vitest: [' FAIL  cart.test.ts > adds shipping', 'AssertionError: expected 49 to be 50'],
  mocha: ['  1 failing', '  1) cart', '       adds shipping:', '     Error: 49 is not 50'],
  tap: ['not ok 3 - adds shipping', '  expected: 50', '  actual: 49'],
  pytest: ['_____ test_total _____', '>       assert total() == 50', 'E       assert 49 == 50'],
  python: ['Traceback (most recent call last):', '  File "cart.py", line 4, in total', "KeyError: 'price'"],
  go: ['    cart_test.go:12: got 49, want 50', '--- FAIL: TestTotal (0.00s)'],
  cargo: ["thread 'total' panicked at src/lib.rs:4:9:", '  left: 49', ' right: 50'],
  maven: [
    '[ERROR] total(shop.CartTest)  Time elapsed: 0.1 s  <<< FAILURE!',
    '\tat shop.CartTest.total(CartTest.java:9)',
  ],
  gradle: ['CartTest > total() FAILED', '    java.lang.IllegalStateException at CartTest.java:9'],
  rspec: ['  1) Cart adds shipping', '     Failure/Error: expect(total).to eq(50)', '            got: 49'],
  minitest: ['Failure:', 'CartTest#test_total [test/cart_test.rb:9]:', 'Expected: 50', '  Actual: 49'],
  phpunit: ['1) CartTest::testTotal', 'Failed asserting that 49 is identical to 50.'],
  dotnet: ['  Failed Shop.CartTests.Total [4 ms]', '  Error Message:', '   Assert.Equal() Failure'],
  tsc: ["src/cart.ts(4,9): error TS2322: Type 'string' is not assignable to type 'number'."],
  eslint: ['/shop/src/cart.js', "  4:9  error  'totl' is not defined  no-undef"],
  gcc: ["cart.c:4:9: error: 'totl' undeclared", '    4 |  return totl;', '      |         ^~~~'],
  docker: ['#9 4.120 --- FAIL: TestTotal (0.00s)', '#9 4.120     cart_test.go:12: got 49, want 50'],
};

describe.each([4096, 1200])('in %i bytes', (bytes) => {
  test.each(Object.entries(FAILURES))('a failure of %s is found amid noise', async (_tool, failure) => {
    expect(await excerptOf([NOISE, failure, NOISE], { bytes })).toContain(failure.join('\n'));
  });

  test('the first of many failures is whole, and the summary is there too', async () => {
    const failure = (index) => [`--- FAIL: TestCase${index}`, ...many(4, (at) => `    detail ${at} of case ${index}`)];
    const excerpt = await excerptOf([many(300, failure), '300 of 900 went wrong'], { bytes });
    expect(excerpt).toContain(failure(0).join('\n'));
    expect(excerpt).toContain('300 of 900 went wrong');
  });
});

describe('steps', () => {
  const QUIET = 'The generated files are out of date.';
  const harmless = many(200, (index) => `error: no cache entry ${index}`);

  test.each([
    ['GitHub', [step('setup', harmless), step('check', QUIET), EXIT, 'Post job cleanup.', harmless]],
    ['GitLab', [NOISE, QUIET, 'Running after_script', harmless, 'ERROR: Job failed: exit code 1']],
    ['Travis', [NOISE, QUIET, 'The command "check" exited with 1.', harmless, 'The command "next" exited with 0.']],
  ])("%s's failed step wins without a word of error", async (_runner, log) => {
    const excerpt = await excerptOf(log, { bytes: 1200 });
    expect(excerpt).toContain(QUIET);
    expect(excerpt).not.toContain('no cache entry');
  });

  test('a step that only exits points back to an earlier one', async () => {
    const log = [step('test', NOISE, FAILURES.go, NOISE), step('exit 1'), EXIT];
    expect(await excerptOf(log, { bytes: 1200 })).toContain('--- FAIL: TestTotal');
  });
});

describe('cleaning', () => {
  test.each([
    ['GitHub', '2026-03-01T10:00:00.1234567Z '],
    ['gh run view', 'unit tests\tRun npm test\t2026-03-01T10:00:00.1234567Z '],
    ['GitLab', '2026-03-01T10:00:00.123456Z 01O '],
    ['Jenkins', '[2026-03-01T10:00:00.123Z] '],
    ['Buildkite', '\x1b_bk;t=1772359200000\x07'],
    ['a plain clock', '10:00:00 '],
  ])('removes the timestamps of %s', async (_runner, stamp) => {
    expect(await excerptOf(`\uFEFF${stamp}one\r\n${stamp}  two\r\n`)).toBe('[lines 1-2 of 2]\none\n  two');
  });

  test("keeps a program's own time", async () => {
    expect(await excerptOf(['one', '10:00:00 two'])).toContain('10:00:00 two');
  });

  test('drops folds and stale progress, but no overwritten message', async () => {
    const log = ['travis_fold:start:a\r\x1b[0K$ make', '##[endgroup]', '10%\r60%\r100%', 'disk is full\r10%\r20%'];
    expect(await excerptOf(log)).toBe('[lines 1-4 of 4]\n$ make\n100%\ndisk is full 20%');
  });

  test('cuts a long line between words, so that no half of a secret is left', async () => {
    const excerpt = await excerptOf('0123456789abcdefghijklmnopqrstuvwxyz '.repeat(1000));
    expect(new Set(excerpt.match(/\b0\w*|\w*z\b/g))).toEqual(new Set(['0123456789abcdefghijklmnopqrstuvwxyz']));
  });
});

test('a failure in the middle of a huge log outlasts a flood of logged errors, and keeps its number', async () => {
  const flood = many(100_000, () => 'Error: connection refused');
  const excerpt = await excerptOf([flood, FAILURES.go, flood]);
  const [, first, lines] = excerpt.match(/\[lines (\d+)-[^\n]*\n([^[]*)--- FAIL/);
  expect(Number(first) + lines.split('\n').length - 1).toBe(100_002);
  expect(excerpt).toContain(' of 200002]');
});

test('line numbers never span a part of a huge log that was passed over', async () => {
  const excerpt = await excerptOf(`FAIL${'\n'.repeat(100_000)}the end`);
  expect(excerpt).toBe('[lines 1-1 of 100001]\nFAIL\n[lines 100001-100001]\nthe end');
});

describe('for any log', () => {
  const marks = ['\r', '\r\n', '\n', '\x1b[31m', '\x1b', '\x07', '\u202e', '\ud83e', `\n${EXIT}\n`, '\nError: '];
  const piece = fc.oneof(
    awkwardText(8),
    fc.constantFrom(...marks, '\nPost job cleanup.\n', '\n--- FAIL: a\n'),
    fc.tuple(fc.constantFrom('é', 'a\n', '界 '), fc.nat(20_000)).map(([text, count]) => text.repeat(count)),
  );
  const logs = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(''));

  test('the excerpt fits its budget, masks included, and is safe to display', () =>
    fc.assert(
      fc.asyncProperty(logs, fc.integer({ min: 0, max: 4096 }), fc.boolean(), async (log, bytes, masked) => {
        const redact = (text) => (masked ? text.replaceAll('a', '[redacted]') : text);
        const excerpt = await logExcerpt(chunked(log), { bytes, redact });
        expect(Buffer.byteLength(excerpt)).toBeLessThanOrEqual(bytes);
        expect(excerpt.isWellFormed()).toBe(true);
        expect(excerpt).not.toMatch(/[[\p{Cc}\u202e]--[\n\t]]/v);
        if (bytes >= 200 && !masked) expect(excerpt).not.toBe('');
      }),
    ));

  test('where chunks end makes no difference', () =>
    fc.assert(
      fc.asyncProperty(logs, fc.integer({ min: 1, max: 20_000 }), async (log, size) => {
        expect(await logExcerpt(chunked(log, size))).toBe(await logExcerpt(chunked(log, log.length)));
        expect(await logPage(chunked(log, size), 300)).toBe(await logPage(chunked(log, log.length), 300));
      }),
    ));
});
