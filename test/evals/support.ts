import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { call, setUp } from '../support/beavers.ts';

const TAX = { 'src/tax.ts': `export const RATE = 19;\n${'// More.\n'.repeat(30)}` };
export const READ_TAX = call('read_file', { repo: 'api', path: 'src/tax.ts' });

export const aCase = (checks, rest = {}) => ({
  repositories: { api: { files: TAX } },
  request: 'What is the tax rate?',
  checks,
  ...rest,
});

/** The stand-ins, with ways to write cases and to run `beavers eval` on them. */
export async function setUpEvals(script, options = {}) {
  const t = await setUp(script, options);
  const temporary = join(t.folder, 'temporary');
  mkdirSync(temporary);
  let runs = 0;

  function write(path, content) {
    const file = join(t.folder, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, typeof content === 'string' ? content : stringify(content));
  }

  async function evaluate(args, env = {}) {
    const file = join(t.folder, `run-${++runs}.json`);
    const result = await t.cli(['eval', '-n', '1', '--save', file, ...args], { env: { TMPDIR: temporary, ...env } });
    const saved = () => JSON.parse(readFileSync(file, 'utf8'));
    const failures = () =>
      Object.fromEntries(saved().cases.map(({ name, trials }) => [name, trials[0].failed.map(({ check }) => check)]));
    return { ...result, file, saved, failures };
  }
  const leftBehind = () => readdirSync(temporary).filter((name) => name !== 'node-compile-cache');
  return { ...t, temporary, leftBehind, write, evaluate };
}
