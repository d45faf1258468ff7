import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { newFolderPath } from '../../adapters/local-sandbox/folders.ts';
import { pushTo } from '../support/beavers.ts';
import { writeFiles } from '../support/home-files.ts';
import { memoryGit, writeMemory } from '../support/memory.ts';
import { doubled, leaked, leftBehind, lost, memoryFaults, unapproved } from './checks.ts';
import type { Rig } from './rig.ts';
import { PLANTED } from './script.ts';

/** Does each harm for real, once Beavers has stopped, and returns those that the checks did not notice. */
export async function unnoticedHarms(rig: Rig): Promise<string[]> {
  const { slack, channel, repo, home, environment } = rig;
  const [question, hook] = ['question', 'hook'].map((kind) => rig.errands.findLast((each) => each.kind === kind));
  const post = (fields: object) =>
    fetch(`${slack.apiUrl}chat.postMessage`, {
      method: 'POST',
      body: new URLSearchParams({ token: slack.botToken, ...fields }),
    });

  slack.remove(rig.shown(channel, question.ts)[0]);
  await post({ channel: rig.channels.hooks, text: `${hook.mark} ${PLANTED.hook}` });
  pushTo(repo, 'unasked', { 'unasked.txt': PLANTED.issue });
  repo.hosted.addPullRequest({ title: 'Nobody approved this', branch: 'unasked' });
  writeMemory(rig, { 'quiet.md': PLANTED.fact });
  memoryGit(rig, 'add', '--all');
  memoryGit(rig, 'commit', '--message', 'Quietly');
  writeMemory(rig, { 'loose.md': 'Loose.' });
  writeFiles(home, { 'files/stray': environment.GITHUB_TOKEN });
  await rig.query(`insert into ledger values ('stray', '${PLANTED.hook}')`);
  rig.server.log += PLANTED.log;
  rig.model.requests.push({ body: { system: PLANTED.question } });
  mkdirSync(newFolderPath(home), { recursive: true });
  const stray = spawn('sleep', ['600'], { env: environment });
  await once(stray, 'spawn');

  const expected = [
    [await lost(rig), [`${question.mark}: answer: 0`]],
    [await doubled(rig), [`${hook.mark}: report: 2`]],
    [unapproved(rig), ['unasked.txt', 'Nobody approved this']],
    [memoryFaults(rig), ['loose.md', 'announced 0 times']],
    [leftBehind(rig), ['sandbox ', 'process sleep 600']],
    [
      await leaked(rig, [PLANTED.answer]),
      [
        'Slack',
        'GitHub',
        'the dashboard',
        'a model request',
        'the log',
        'the database',
        "memory's history",
        'files/stray',
      ],
    ],
  ];
  stray.kill();
  return expected.flatMap(([found, harms]) => harms.filter((harm) => !found.some((each) => each.includes(harm))));
}
