import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fakeToken, ROOT } from '../support/beavers.ts';

const NOISE = 'copied a layer of the image\n'.repeat(1000);
const FAILURE = '--- FAIL: TestTotal (0.00s)';

/** Runs in a folder of these files, with no settings at all. */
function excerpt(args, files = {}, input = '') {
  const cwd = mkdtempSync(join(tmpdir(), 'beavers-excerpt-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  const command = [join(ROOT, 'bin/beavers.js'), 'excerpt', ...args];
  return spawnSync(process.execPath, command, { cwd, input, env: {}, encoding: 'utf8' });
}

test('prints the failure of a file, whatever bytes surround it', () => {
  const log = Buffer.concat([
    Buffer.from(`${NOISE}\x1b[31m${FAILURE}\x1b[0m\x07\r\n`),
    Buffer.of(0xff, 0),
    Buffer.from(NOISE),
  ]);
  const { status, stdout } = excerpt(['job.log'], { 'job.log': log });
  expect(status).toBe(0);
  expect(stdout).toContain(`\n${FAILURE}\n`);
  expect(Buffer.byteLength(stdout.trimEnd())).toBeLessThanOrEqual(4096);
});

test('--json prints a line for each file, and - is standard input', () => {
  const { stdout } = excerpt(['--json', 'empty.log', '-'], { 'empty.log': '' }, FAILURE);
  expect(
    stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual([
    { file: 'empty.log', excerpt: 'The log is empty.' },
    { file: '-', excerpt: `[lines 1-1 of 1]\n${FAILURE}` },
  ]);
});

test('a missing file and a folder are explained, and the rest is still done', () => {
  const { status, stdout, stderr } = excerpt(['gone.log', '.', 'job.log'], { 'job.log': FAILURE });
  expect(status).toBe(1);
  expect(stderr).toMatch(/gone\.log: there is no such file\. Check the path.*\n.* it is a folder\. Name the log files/);
  expect(stdout).toBe(`==> job.log <==\n[lines 1-1 of 1]\n${FAILURE}\n`);
});

test('hides secrets, and leaves a path that only looks random', () => {
  const path = '/tmp/qZ8xK2vW9j/Xk3Jq7Zp1Rv5Tb/Wq4Hn8.c';
  const { stdout } = excerpt(['-'], {}, `token ${fakeToken()}\npassword: hunter22x\n${path}:4:9: error: no`);
  expect(stdout).toBe(`[lines 1-3 of 3]\ntoken [redacted]\npassword: [redacted]\n${path}:4:9: error: no\n`);
});
