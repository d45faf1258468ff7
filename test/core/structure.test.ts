import { spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { stripTypeScriptTypes } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../support/beavers.ts';

const FOLDERS = ['src', 'adapters', 'ports', 'standins', 'dashboard'];

function brokenRules(cwd) {
  const { stdout } = spawnSync(join(ROOT, 'node_modules/.bin/depcruise'), [...FOLDERS, '--output-type=json'], {
    cwd,
    maxBuffer: 1e8,
  });
  return [...new Set(JSON.parse(stdout).summary.violations.map(({ rule }) => rule.name))].sort();
}

test('imports keep to the rules that hold the promises', () => {
  expect(brokenRules(ROOT)).toEqual([]);
});

test('and each of those rules notices when it is broken', () => {
  const copy = mkdtempSync(join(tmpdir(), 'beavers-structure-'));
  onTestFinished(() => rmSync(copy, { recursive: true }));
  for (const name of [...FOLDERS, 'package.json', '.dependency-cruiser.cjs'])
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  const addImport = (file, target) => appendFileSync(join(copy, file), `\nimport type * as added from '${target}';\n`);
  addImport('src/reading/file-tools.ts', '../../ports/publisher.ts');
  addImport('src/delegation/built-in-coder.ts', '../../ports/chat.ts');
  addImport('src/memory/curator.ts', '../../ports/note-store.ts');
  addImport('src/runs/intake.ts', '../../adapters/git/git.ts');
  addImport('src/runs/runner.ts', 'node:child_process');
  addImport('adapters/slack/api.ts', '../git/git.ts');
  addImport('dashboard/app.ts', '../src/runs/runner.ts');
  expect(brokenRules(copy)).toEqual([
    'adapters-stand-alone',
    'coder-cannot-talk',
    'core-has-no-way-out',
    'core-uses-ports',
    'dashboard-cannot-write',
    'dashboard-only-reads',
    'front-agent-cannot-write',
    'only-delegation-publishes',
    'only-the-gate-writes-memory',
  ]);
});

test('ports compile to no code', () => {
  const compiled = readdirSync(join(ROOT, 'ports')).map((name) =>
    stripTypeScriptTypes(readFileSync(join(ROOT, 'ports', name), 'utf8'), { mode: 'transform' })
      .replace(/\/\*[\s\S]*?\*\/|\/\/.*/g, '')
      .trim(),
  );
  expect(new Set(compiled)).toEqual(new Set(['']));
});
