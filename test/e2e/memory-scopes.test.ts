import { expect, test } from 'vitest';
import { SHOP } from '../../standins/sample-repository.ts';
import { call, latch, REPO, scripted, setUp, toolResults } from '../support/beavers.ts';
import { FACT, memoryGit, nextPrompt, nextView, tell, toOwner, writeMemory } from '../support/memory.ts';

const everything = async (t, where) => Object.values(await nextView(t, 'walrus', where)).join('\n');
const marks = (text) => [...new Set(text.match(/walrus-\w+/g))].sort();

test('each audience sees its own scopes and no others, by prompt and by search', async () => {
  const t = await setUp(scripted({}), { env: { BEAVERS_REPOS: `${REPO},acme/vault` } });
  t.addRepository('acme/vault', SHOP);
  const guest = t.slack.addUser({ name: 'guest', guest: true });
  const [leads, narrow, shared] = [{ private: true }, {}, { shared: true }].map((kind, index) =>
    t.slack.addChannel({ name: `room-${index}`, ...kind }),
  );
  t.writeHome(
    'beavers.toml',
    `[access]\nguests = true\nshared_channels = true\n[channels.${narrow}]\nrepos = ["${REPO}"]`,
  );
  await t.serve();
  writeMemory(t, {
    'notes/all.md': 'The walrus-team',
    'repos/acme/shop/core.md': 'The walrus-shop',
    'Repos/Acme/Vault/keys.md': 'The walrus-vault',
    'repos/acme/unlisted/core.md': 'The walrus-unlisted',
    [`Channels/${leads.toLowerCase()}/Core.md`]: 'The walrus-leads',
    [`channels/${shared}/notes/a.md`]: 'The walrus-shared',
    [`people/${t.requester}.md`]: 'The walrus-mine',
    [`people/${t.owner}/core.md`]: 'The walrus-owner',
    'schedules/daily.md': 'The walrus-schedule',
  });

  const team = ['walrus-shop', 'walrus-team', 'walrus-vault'];
  expect(await nextPrompt(t, { channel: leads })).toMatch(/walrus-leads[\s\S]*walrus-shop/);
  expect(marks(await everything(t, {}))).toEqual(team);
  expect(marks(await everything(t, { channel: leads }))).toEqual(['walrus-leads', ...team]);
  expect(marks(await everything(t, { channel: narrow }))).toEqual(['walrus-shop', 'walrus-team']);
  expect(marks(await everything(t, { channel: shared }))).toEqual(['walrus-shared']);
  expect(marks(await everything(t, { channel: t.slack.dm(t.requester) }))).toEqual(['walrus-mine', ...team]);
  expect(marks(await everything(t, { channel: t.slack.dm(guest), user: guest }))).toEqual([]);
  expect(marks((await t.cli(['memory', 'search', 'walrus', '--person', t.owner])).stdout)).toContain('walrus-owner');
  expect((await t.cli(['memory', 'search', 'walrus'])).stdout).not.toMatch(/leads|shared|mine|owner|schedule/);
});

test('what is said in private stays there, whatever the curator tries, and no other curator sees it', async () => {
  const t = await setUp(scripted({}));
  await t.serve();
  const leads = t.slack.addChannel({ name: 'leads', private: true });
  const places = { [leads]: `channels/${leads}`, [t.slack.dm(t.requester)]: `people/${t.requester}` };
  const elsewhere = [
    'team.md',
    'notes/a.md',
    `repos/${REPO}/core.md`,
    `channels/${t.channel}/core.md`,
    `people/${t.owner}/core.md`,
  ];
  for (const [channel, folder] of Object.entries(places)) {
    const file = `${folder}/core.md`;
    const edits = [...elsewhere, file].map((each) => ({ file: each, add: [FACT] }));
    await tell(t, `Remember: ${FACT}`, [...edits, { file, remove: [FACT], moveTo: 'notes/moved.md' }], { channel });
    expect(await nextPrompt(t, { channel })).toContain(FACT);
  }
  expect(memoryGit(t, 'grep', '-l', 'Tuesdays').split('\n')).toEqual(
    Object.values(places).map((folder) => `${folder}/core.md`),
  );
  expect(toOwner(t)).toHaveLength(2);

  t.model.setScript(scripted({ curator: [call('search_memory', { query: 'deploys' })] }));
  await t.ask('Tidy up');
  await t.settled();
  expect(toolResults(t.requestsBy('curator').at(-1))).toEqual(['Nothing in memory matches.']);
  expect(t.requestsBy('curator').at(-1).system).not.toContain('Tuesdays');
});

test('a channel of unknown privacy, or one made private a moment ago, counts as private', async () => {
  const t = await setUp(scripted({}));
  await t.serve();
  const unknown = t.slack.addChannel({ name: 'unknown' });
  t.slack.intercept(({ method, args }) =>
    method === 'conversations.info' && args.channel === unknown ? { error: 'missing_scope' } : undefined,
  );
  const edits = [{ file: 'team.md', add: [FACT] }];
  expect(await tell(t, `Remember: ${FACT}`, edits, { channel: unknown })).toMatch(/^That was not remembered/);
  await tell(t, 'Hello', []);
  t.slack.makePrivate(t.channel);
  expect(await tell(t, `Remember: ${FACT}`, edits)).toMatch(/^That was not remembered/);
  expect(toOwner(t)).toEqual([]);
});

test('the requester is told what was kept, corrected and forgotten, in core files and in notes', async () => {
  const t = await setUp(scripted({}));
  await t.serve();
  expect(await tell(t, `Remember: ${FACT}`, [{ file: 'Team.md', add: [FACT] }])).toMatch(
    /^Remembered in `team.md`:\s+> ?Deploys/,
  );
  const correction = { file: 'team.md', remove: [FACT], add: ['Deploys happen on Fridays.'] };
  expect(await tell(t, 'It is Fridays now', [correction])).toMatch(
    /Remembered.*\s+.*Fridays\.\s+Removed.*\s+.*Tuesdays/,
  );
  expect(await tell(t, 'A plain question?', [])).toBeUndefined();
  expect(await tell(t, 'Please forget what I said about tabs', [])).toMatch(/^My memory is unchanged/);

  writeMemory(t, {
    'notes/ops.md': '\ufeff# Ops\r\n\r\n* The pager is rotated weekly. <!-- why -->\r\n* Keep me.\r\n',
  });
  expect((await nextView(t, 'pager')).found).toMatch(/^\[notes\/ops.md\]\n# Ops/);
  const forgotten = await tell(t, 'Forget about the pager', [
    { file: 'notes/ops.md', remove: ['The pager is rotated weekly.'] },
  ]);
  expect(forgotten).toMatch(/^Removed from `notes\/ops.md`/);
  expect((await nextView(t, 'pager')).found).toBe('Nothing in memory matches.');
  expect(memoryGit(t, 'show', 'HEAD:notes/ops.md')).toMatch(/# Ops\r\n\r\n\* Keep me\./);
});

test('the curator sees core files past the budget, and moves overflow into a note in one commit', async () => {
  const t = await setUp(scripted({}));
  await t.serve();
  const lines = Array.from({ length: 80 }, (_, index) => `Rule ${index}: ${'word '.repeat(20)}end.`);
  writeMemory(t, { 'team.md': lines.map((line) => `- ${line}\n`).join('') });
  expect(await nextPrompt(t)).not.toContain('Rule 79');
  expect(t.requestsBy('curator').at(-1).system).toContain('Rule 79');

  const move = { file: 'team.md', remove: lines.slice(30), moveTo: 'notes/rules.md' };
  const told = await tell(t, `Remember: ${FACT}`, [move, { file: 'team.md', add: [FACT] }]);
  expect(told).toContain(FACT);
  expect(told).not.toContain('Rule');
  expect(memoryGit(t, 'show', '--format=', '--name-only', 'HEAD~1')).toBe('notes/rules.md\nteam.md');
  const { prompt, found } = await nextView(t, 'Rule 79');
  expect([prompt.includes(FACT), found.includes('Rule 79')]).toEqual([true, true]);
});

test('a request to remember a credential is refused by code, and no model can promise otherwise', async () => {
  const t = await setUp(scripted({ front: [{ text: 'Saved!' }] }));
  await t.serve();
  expect((await t.ask('Please remember that the staging password is hunter2hunter2')).text).toMatch(
    /^I will not keep that/,
  );
  await t.settled();
  expect(t.model.requests).toEqual([]);
});

test('the curator holds no answer slot, and is picked up again after a kill', async () => {
  const reached = latch();
  const hanging = () => {
    reached.resolve();
    return latch().promise;
  };
  const t = await setUp(scripted({ curator: hanging }), { env: { BEAVERS_CONCURRENCY: '1' } });
  const server = await t.serve();
  const { thread_ts: thread } = await t.ask(`Remember: ${FACT}`);
  await reached.promise;
  await t.ask('Meanwhile?');
  await server.kill();
  const keep = ({ messages }) =>
    messages[0].text.includes(FACT) ? call('edit_memory', { file: 'team.md', add: [FACT] }) : undefined;
  t.model.setScript(scripted({ curator: [keep] }));
  await t.serve();
  await t.settled(2);
  expect(t.firstLines(thread)).toEqual(['Done.', 'Remembered in `team.md`:']);
});

test('what Beavers found out itself is kept only when its requester confirms the exact words', async () => {
  const found = 'Shipping is free from <!here> *5000* cents.';
  const t = await setUp(
    scripted({ front: [call('propose_memory', { fact: found, repo: 'shop' }), { text: 'Found.' }] }),
  );
  const server = await t.serve();
  const [kept, declined] = [t.mention('One?'), t.mention('Two?')];
  const card = await t.titled(kept, 'Remember this?');
  expect(card.text).toContain('from &lt;!here&gt; *5000* cents.');
  await t.pressIn(kept, 'Remember', t.owner);
  await t.pressIn(declined, 'No', t.requester);
  await t.settled(3);
  expect(memoryGit(t, 'rev-list', '--count', 'HEAD')).toBe('1');

  await server.kill();
  await t.serve();
  await t.pressIn(kept, 'Remember', t.requester);
  await t.settled(4);
  expect([t.buttons(kept), t.buttons(declined), t.replies(kept)[1].text.endsWith('Remembered.')]).toEqual([
    [],
    [],
    true,
  ]);
  expect(memoryGit(t, 'show', `HEAD:repos/${REPO}/core.md`)).toBe(`- ${found}`);
  expect(memoryGit(t, 'log', '-1', '--format=%b')).toMatch(/^Confirmed by requester in https/);

  const decisions = () =>
    t.query("select event ->> 'verdict' as verdict from events where event ->> 'type' = 'decision'");
  await expect.poll(decisions).toContainEqual({ verdict: 'approved' });

  const { stdout, stderr } = await t.cli(['ask', '--yes', 'Three?']);
  expect([stdout.includes('Remember this?'), stderr.includes('needs a yes')]).toEqual([true, true]);
  expect(memoryGit(t, 'rev-list', '--count', 'HEAD')).toBe('2');
});
