import { expect, test } from 'vitest';
import { testsSkippedIn } from '../../src/delegation/gates/test-output.ts';

test.each([
  ['==== 76 passed, 3 skipped, 1 warning in 2.10s ====', 3],
  ['Test Suites: 1 skipped, 2 passed\nTests:       12 skipped, 4 passed, 16 total', 12],
  ['\u001b[2m      Tests \u001b[22m 1 passed | 7 skipped (8)', 7],
  ['  12 passing (1s)\n  2 pending\r\n', 2],
  ['ℹ pass 2\nℹ skipped 1\nℹ todo 0', 1],
  ['test result: ok. 5 passed; 0 failed; 4 ignored; 0 measured\ntest result: ok. 0 passed; 0 failed; 0 ignored', 4],
  ['[WARNING] Tests run: 755, Failures: 0, Errors: 0, Skipped: 6', 6],
  ['a test about 9 skipped orders\n2 passed in 0.1s', 0],
])('%j reports %i skipped', (output, count) => expect(testsSkippedIn(output)).toBe(count));
