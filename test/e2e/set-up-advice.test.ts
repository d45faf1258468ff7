import { expect, test } from 'vitest';
import { changeScript, REPO, scripted, setUp } from '../support/beavers.ts';

test.each([
  ['checks = [{ name = "Unit", run = "true" }]', 'Put "test" in the name of one of the checks'],
  ['toolchains = ["/no/such/folder"]', `"/no/such/folder" in [sandbox] readable or a repository's toolchains`],
])('a rehearsal with %s names the setting to mend', async (setting, advice) => {
  const t = await setUp(scripted({}), { toml: `[repos."${REPO}"]\n${setting}` });
  expect(await t.cli(['doctor', '--repo', REPO])).toMatchObject({ code: 1, stdout: expect.stringContaining(advice) });
});

test('an uncommitted file is noticed when the set-up left one with a longer name', async () => {
  const t = await setUp(changeScript('touch made.js'), { toml: `[repos."${REPO}"]\nsetup = "touch made.json"` });
  await t.serve();
  expect((await t.change()).receipt).toContain('left uncommitted files');
});
