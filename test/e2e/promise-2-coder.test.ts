import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, changeScript, FIX, order, sandboxesOf, setUp, toolResults } from '../support/beavers.ts';

test('the coder finds no credential and no host file, reaches no person, and its sandbox is gone afterwards', async () => {
  const t = await setUp(changeScript(), { env: { UNRELATED_SETTING: 'host-only-value' } });
  const planted = join(t.folder, 'planted.txt');
  writeFileSync(planted, 'host-only-file');
  t.writeHome('.env', 'NOTE=home-only-value');
  // Reversed, so that the redactor cannot be what makes this pass.
  const look = `(env; cat /proc/*/environ ${planted} ${t.home}/.env .git/config; git remote -v) 2>/dev/null | tr '\\0' '\\n' | sort -u`;
  const reverse = `node -e "console.log([...require('fs').readFileSync(0, 'utf8')].reverse().join(''))"`;
  const whileWorking = [];
  const coder = [
    () => {
      whileWorking.push(...sandboxesOf(t));
      return call('bash', { command: 'true' });
    },
    call('bash', { command: `${look} | grep -vi proxy | ${reverse}` }),
    call('bash', { command: FIX }),
    { text: 'Words of the coder.' },
  ];
  t.model.setScript(changeScript(FIX, order(), { coder }));
  await t.serve();
  const { ts } = await t.change();

  const request = t.requestsBy('coder').at(-1);
  const seen = [...toolResults(request)[1]].reverse().join('');
  expect(seen).toContain('CI=true');
  expect(seen).not.toContain(':tuc[');
  for (const hidden of [
    t.github.token,
    t.github.url,
    t.model.apiKey,
    t.slack.botToken,
    t.slack.appToken,
    'host-only',
    'home-only',
  ]) {
    expect(seen).not.toContain(hidden);
  }
  expect(request.tools).toEqual(['bash']);
  expect(JSON.stringify([t.replies(ts), t.repo.hosted.pullRequests])).not.toContain('Words of the coder');
  expect([whileWorking.length, sandboxesOf(t)]).toEqual([1, []]);
});

test('a coder that never ends is stopped at the ceiling, and nothing of its work is published', async () => {
  const coder = [call('bash', { command: FIX }), call('bash', { command: 'sleep 1000' })];
  const t = await setUp(changeScript(FIX, order(), { coder }), { toml: '[limits]\nchange_minutes = 0.25' });
  await t.serve();
  expect((await t.change()).receipt).toMatch(/^Receipt: nothing published[\s\S]*time limit/);
  expect([t.repo.hosted.pullRequests, sandboxesOf(t)]).toEqual([[], []]);
});
