import { appendFileSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, fakeToken, latch, REPO, scripted, setUp, toolResults } from '../support/beavers.ts';
import { FACT, keeps, memoryGit as memory, nextPrompt, toOwner } from '../support/memory.ts';

test('a write is a commit, reaches the owner as a diff, and is in the next prompt', async () => {
  const t = await setUp(keeps({ add: [FACT] }));
  await t.serve();
  await t.ask(`Remember: ${FACT}`);
  expect(await nextPrompt(t)).toContain(`## team.md\n- ${FACT}`);
  expect(t.requestsBy('front')[0].system).not.toContain('## team.md');
  expect(memory(t, 'log', '-1', '--format=%B')).toMatch(/^Update team.md\n\nSaid by requester in https:\S+archives/);
  expect(memory(t, 'status', '--porcelain')).toBe('');
  expect(toOwner(t)).toEqual([expect.stringContaining(`\n+- ${FACT}\n`)]);

  t.model.setScript(keeps({ remove: [FACT] }));
  await t.ask('Forget that');
  expect(await nextPrompt(t)).not.toContain(FACT);
  expect(toOwner(t)[1]).toContain(`\n-- ${FACT}\n`);
});

test('the owner also hears when history is rewritten with git', async () => {
  const t = await setUp(keeps({ add: [FACT] }));
  await t.serve();
  await t.ask(`Remember that <@${t.owner}> said: ${FACT}`);
  await t.settled();
  expect(t.requestsBy('curator')[0].messages[0].text).toContain('@owner said');
  memory(t, 'reset', '--hard', 'HEAD~1');
  expect(await t.slack.waitFor(() => toOwner(t)[1])).toMatch(/History was rewritten[\s\S]*\n-- Deploys/);
});

test('mostly nothing is kept, and the curator sees only what the person typed', async () => {
  const t = await setUp(
    scripted({ front: [call('read_file', { repo: REPO, path: 'src/shipping.js' }), { text: 'My own words.' }] }),
  );
  await t.serve();
  await t.ask('A plain question');
  await t.settled();
  const seen = JSON.stringify(t.requestsBy('curator').map(({ body }) => body));
  expect(seen).toContain('A plain question');
  expect(seen).not.toMatch(/FLAT_RATE|My own words/);
  expect([memory(t, 'rev-list', '--count', 'HEAD'), toOwner(t)]).toEqual(['1', []]);
});

test.each([
  ['a token', { add: [`The bot uses ${fakeToken()}`] }, 'keeps no credentials'],
  ['a password', { add: ['The staging password is hunter2hunter2'] }, 'keeps no credentials'],
  ['a path outside memory', { file: '../beavers.md', add: [FACT] }, 'inside memory'],
  [
    'more than fits in a prompt',
    { add: Array.from({ length: 20 }, (_, index) => `${index} ${'word '.repeat(90)}`) },
    'Memory is full',
  ],
  ["a path into git's folder", { file: '.git/hooks/x.md', add: [FACT] }, 'not a Markdown file inside memory'],
  ['a path that leaves and returns', { file: 'notes/../people/U0001/core.md', add: [FACT] }, 'inside memory'],
  ['a schedule', { file: 'Schedules/daily.md', add: [FACT] }, 'may edit only'],
  ['a redacted token', { add: ['The bot uses [redacted]'] }, 'keeps no credentials'],
  ['no change at all', { add: [' '] }, 'Nothing changed'],
])('%s is not written', async (_, input, reason) => {
  const t = await setUp(keeps(input));
  await t.serve();
  await t.ask('Remember this');
  await t.settled();
  expect(toolResults(t.requestsBy('curator')[1])[0]).toContain(reason);
  expect(t.slack.messages(t.channel).at(-1).text).toMatch(/^(That was not remembered|My memory is unchanged)/);
  expect([memory(t, 'rev-list', '--count', 'HEAD'), memory(t, 'status', '--porcelain')]).toEqual(['1', '']);
});

test.each(['before', 'after'])(
  'the owner gets the diff once, though Beavers is killed %s it is posted',
  async (when) => {
    const t = await setUp(keeps({ add: [FACT] }));
    const server = await t.serve();
    const killed = latch();
    const remove = t.slack.intercept(async ({ phase, method, args }) => {
      if (phase !== when || method !== 'chat.postMessage' || args.channel !== t.owner) return undefined;
      remove();
      await server.kill();
      killed.resolve();
      return { status: 500 };
    });
    t.mention(`Remember: ${FACT}`);
    await killed.promise;
    await t.serve();
    await t.settled();
    expect(toOwner(t)).toEqual([expect.stringContaining(FACT)]);
  },
);

test('an edit on disk goes through the gate too, and one that is refused is left alone', async () => {
  const t = await setUp(scripted({}));
  await t.serve();
  await t.ask('First');
  const file = join(t.home, 'memory/team.md');
  writeFileSync(file, `\ufeff- ${FACT}\r\n\r\n`);
  expect(await nextPrompt(t)).toContain(`## team.md\n- ${FACT}`);
  expect(toOwner(t)).toEqual([expect.stringMatching(/Edited on disk[\s\S]*Tuesdays/)]);

  appendFileSync(file, `- Token: ${fakeToken()}\n`);
  t.model.setScript(keeps({ add: ['Another fact.'] }));
  await t.ask('Remember another fact');
  expect(await nextPrompt(t)).toMatch(/Tuesdays\.$/);
  expect(readFileSync(file, 'utf8')).toContain(fakeToken());
  expect(memory(t, 'log', '-p')).not.toContain(fakeToken());
  expect(toOwner(t).slice(1)).toEqual([expect.stringMatching(/^Memory edit not taken[\s\S]*team.md.*Line 3/)]);

  writeFileSync(join(t.folder, 'outside.md'), 'Outside text');
  rmSync(file);
  symlinkSync(join(t.folder, 'outside.md'), file);
  expect(await nextPrompt(t)).not.toContain('Outside text');
});
