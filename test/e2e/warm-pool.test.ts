import { expect, test } from 'vitest';
import { SHOP } from '../../standins/sample-repository.ts';
import { serve } from '../sandbox/host.ts';
import {
  BREAK,
  COMMIT,
  changeScript,
  FIX,
  latch,
  order,
  pushTo,
  REPO,
  sandboxesOf,
  setUp,
  toolResults,
} from '../support/beavers.ts';

const LOCK = JSON.stringify({ name: 'shop', lockfileVersion: 3, packages: { '': { name: 'shop' } } });

/** Its set-up tells a server of ours each time that it starts from nothing. */
async function counted(script) {
  const counter = await serve('');
  const setup = `test -e ~/installed || { node -e "fetch('${counter.url}')" && touch ~/installed; }`;
  const toml = `sandbox.hosts = ["${counter.endpoint}"]\n[repos."${REPO}"]\nsetup = '''${setup}'''`;
  return {
    t: await setUp(script, { toml, files: { ...SHOP, 'package-lock.json': LOCK } }),
    installs: () => counter.requests.length,
  };
}

test('a sandbox is set up while approval waits, and goes when the order is rejected', async () => {
  const { t, installs } = await counted(changeScript());
  await t.serve();
  const { press } = await t.propose();
  await expect.poll(installs).toBe(1);
  expect(sandboxesOf(t)).not.toEqual([]);
  await press('Reject');
  await expect.poll(() => sandboxesOf(t)).toEqual([]);
});

test('the sandbox that waited is the one that the coder gets', async () => {
  const held = latch();
  const { t, installs } = await counted(changeScript(FIX, order(), { coder: [() => held.promise] }));
  await t.serve();
  const { press } = await t.propose();
  await expect.poll(installs).toBe(1);
  const waited = sandboxesOf(t);
  await press('Approve');
  await expect.poll(() => t.requestsBy('coder')).toHaveLength(1);
  expect([waited.length, sandboxesOf(t)]).toEqual([1, waited]);
});

test('dependencies are installed once for a lockfile and a base, however the base moves and Beavers restarts', async () => {
  const { t, installs } = await counted(changeScript());
  const server = await t.serve();
  await t.change();
  await server.kill();
  pushTo(t.repo, 'main', { 'later.txt': 'later' });
  await t.serve();
  t.model.setScript(changeScript(`grep later later.txt && git log --oneline | wc -l && ${FIX}`));
  expect((await t.change()).receipt).toMatch(/^Receipt: published\n/);
  expect([installs(), toolResults(t.requestsBy('coder').at(-1))[0]]).toEqual([1, 'later\n2\n[exit code 0]']);

  pushTo(t.repo, 'other', { 'other.txt': '' });
  t.model.setScript(changeScript(FIX, order({ base: 'other' })));
  await t.change();
  expect(installs()).toBe(2);
  pushTo(t.repo, 'main', { 'package-lock.json': `${LOCK}\n` });
  t.model.setScript(changeScript());
  await t.change();
  expect([installs(), sandboxesOf(t)]).toEqual([3, []]);
});

test('a base that moves while approval waits is what the coder gets', async () => {
  const { t, installs } = await counted(changeScript(`test -e later.txt && ${FIX}`));
  await t.serve();
  const { ts, press } = await t.propose();
  await expect.poll(installs).toBe(1);
  pushTo(t.repo, 'main', { 'later.txt': '' });
  await press('Approve');
  expect((await t.titled(ts, 'Receipt')).text).toMatch(/^Receipt: published\n/);
});

test('nothing that a coder or its tests wrote reaches the clean run or a later change', async () => {
  const plant = 'mkdir -p node_modules && touch ~/planted node_modules/planted .git/planted';
  const absent = '! ls ~/planted node_modules/planted .git/planted 2>/dev/null | grep .';
  const scripts = { test: `${absent} && ${plant}` };
  const files = { ...SHOP, 'package.json': JSON.stringify({ scripts }), 'package-lock.json': LOCK };
  const t = await setUp(changeScript(`${absent} && ${plant} && echo >> package-lock.json && ${FIX}`), { files });
  await t.serve();
  expect((await t.change()).receipt).toMatch(/^Receipt: published\n(?![\s\S]*Flaky)/);
  t.model.setScript(changeScript(`${absent} && ${plant} && ${FIX}`));
  for (const _ of [1, 2]) expect((await t.change()).receipt).toMatch(/^Receipt: published\n(?![\s\S]*Flaky)/);
});

test.each([
  ['an install script', { prepare: 'test -e built || cp -r src built' }, ''],
  ['a set-up of its own', {}, `[repos."${REPO}"]\nsetup = "test -e built || cp -r src built"`],
  ['a set-up that cannot run twice', {}, `[repos."${REPO}"]\nsetup = "mkdir ~/once && cp -r src built"`],
])('what %s built from the base is never tested in place of the change', async (_, scripts, toml) => {
  const files = {
    ...SHOP,
    '.gitignore': 'built',
    'package.json': JSON.stringify({ type: 'module', scripts: { ...scripts, test: 'node --test' } }),
    'test/shipping.test.js': SHOP['test/shipping.test.js'].replace('../src', '../built'),
  };
  const t = await setUp(changeScript(`${BREAK} && ${COMMIT}`), { files, toml });
  await t.serve();
  expect((await t.change()).receipt).toMatch(/^Receipt: nothing published[\s\S]*`npm test` failed.*It passes on/);
});
