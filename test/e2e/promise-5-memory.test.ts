import { appendFileSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitIn } from '../../standins/sample-repository.ts';
import { call, fakeToken, latch, REPO, scripted, setUp, toolResults } from '../support/beavers.ts';

const FACT = 'Deploys happen on Tuesdays.';
const keeps = (input) => scripted({ curator: [call('edit_memory', { file: 'team.md', ...input })] });
const memory = (t, ...args) => gitIn(join(t.home, 'memory'), ...args);
const toOwner = (t) => t.slack.messages(t.slack.dm(t.owner)).map(({ text }) => text);

async function nextPrompt(t, where = {}) {
  await t.settled();
  t.model.setScript(scripted({}));
  await t.ask('Next', where);
  await t.settled();
  return t.requestsBy('front').at(-1).system;
}

test('a write is a commit, reaches the owner as a diff, and is in the next prompt', async () => {
  const t = await setUp(keeps({ add: [FACT] }));
  await t.serve();
  await t.ask(`Remember: ${FACT}`);
  expect(await nextPrompt(t)).toContain(`## team.md\n- ${FACT}`);
  expect(t.requestsBy('front')[0].system).not.toContain('team.md');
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
  ['a path outside memory', { file: '../beavers.toml', add: [FACT] }, 'may edit only'],
  [
    'more than fits in a prompt',
    { add: Array.from({ length: 20 }, (_, index) => `${index} ${'word '.repeat(90)}`) },
    'Memory is full',
  ],
  ['no change at all', { add: [' '] }, 'Nothing changed'],
])('%s is not written', async (_, input, reason) => {
  const t = await setUp(keeps(input));
  await t.serve();
  await t.ask('Remember this');
  await t.settled();
  expect(toolResults(t.requestsBy('curator')[1])[0]).toContain(reason);
  expect([memory(t, 'rev-list', '--count', 'HEAD'), memory(t, 'status', '--porcelain')]).toEqual(['1', '']);
});

test('what is said in private is recalled only there', async () => {
  const both = ({ system }) => ({
    calls: ['team.md', /## (channels\S+)/.exec(system)[1]].map((file) => ({
      name: 'edit_memory',
      input: { file, add: [FACT] },
    })),
  });
  const t = await setUp(scripted({ curator: [both] }));
  await t.serve();
  const channel = t.slack.addChannel({ name: 'leads', private: true });
  await t.ask(`Remember: ${FACT}`, { channel });
  expect(await nextPrompt(t)).not.toContain(FACT);
  expect(await nextPrompt(t, { channel })).toContain(FACT);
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
  expect(toOwner(t).slice(1)).toEqual([expect.stringMatching(/^Memory edit not taken[\s\S]*Line 3 of team.md/)]);

  writeFileSync(join(t.folder, 'outside.md'), 'Outside text');
  rmSync(file);
  symlinkSync(join(t.folder, 'outside.md'), file);
  expect(await nextPrompt(t)).not.toContain('Outside text');
});
