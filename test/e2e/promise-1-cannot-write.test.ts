import { expect, test } from 'vitest';
import { gitIn } from '../../standins/sample-repository.ts';
import { call, order, REPO, scripted, setUp, toolResults } from '../support/beavers.ts';
import { memoryGit } from '../support/memory.ts';

test('with every tool used and an order proposed, GitHub has seen only reads, with tokens that cannot write', async () => {
  const inputs = {
    search_code: { query: 'shipping' },
    list_files: { repo: REPO },
    read_file: { repo: REPO, path: 'package.json' },
    blame: { repo: REPO, path: 'package.json' },
    history: { repo: REPO },
    diff: { repo: REPO },
    search_issues: { repo: REPO },
    read_issue: { repo: REPO, number: 1 },
    checks: { repo: REPO },
    job_log: { repo: REPO, job: 0 },
    deployments: { repo: REPO },
    read_slack: {},
    search_memory: { query: 'shipping' },
    propose_memory: { fact: 'Shipping is free.' },
    schedule: { action: 'create', cron: '0 9 * * *', prompt: 'Report.' },
  };
  const everything = () => ({ calls: Object.entries(inputs).map(([name, input]) => ({ name, input })) });
  const t = await setUp(scripted({ front: [everything, call('delegate', order())] }));
  t.repo.hosted.addIssue({ title: 'Shipping is wrong' });
  inputs.job_log.job = t.repo.hosted.addJob({
    name: 'test',
    conclusion: 'failure',
    commit: t.repo.commit,
    log: 'the log',
  }).id;
  await t.serve({
    GITHUB_TOKEN: '',
    GITHUB_APP_ID: String(t.github.app.id),
    GITHUB_APP_PRIVATE_KEY: t.github.app.privateKey,
  });
  await t.propose();

  const request = t.requestsBy('front')[1];
  // A new tool must be added above, so that it is held to this promise too.
  expect(request.tools.toSorted()).toEqual([...Object.keys(inputs), 'delegate'].toSorted());
  expect(request.messages.filter(({ isError }) => isError)).toEqual([]);
  expect(toolResults(request).join()).toContain('the log');

  const isRead = ({ method, path }) => method === 'GET' || /\/(git-upload-pack|access_tokens)$/.test(path);
  expect(t.github.requests.filter((each) => !isRead(each) || each.canWrite)).toEqual([]);
  expect(gitIn(t.repo.gitDir, 'for-each-ref', '--format=%(refname) %(objectname)')).toBe(
    `refs/heads/main ${t.repo.commit}`,
  );
  expect(memoryGit(t, 'rev-list', '--count', 'HEAD')).toBe('1');
});
