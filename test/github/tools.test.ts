import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { connectGitHubReader } from '../../adapters/github/reading.ts';
import type { ForgeReader } from '../../ports/forge-reader.ts';
import { RESULT_CHARACTERS } from '../../src/reading/bounded.ts';
import { type ForgeScope, forgeTools } from '../../src/reading/forge-tools.ts';
import { git, REPO, signal, startWorld, type World } from './world.ts';

const WEB = `https://github.com/${REPO}`;

function toolsOn(
  world: World,
  { settings = world.withToken(), allowed = [REPO], forge = {} as Partial<ForgeReader> } = {},
) {
  const reader = connectGitHubReader(settings);
  const scope: ForgeScope = {
    async hosted(repo) {
      if (!allowed.includes(repo)) throw new Error(`${repo} is not allowed.`);
      return reader.host.describe(repo);
    },
    allHosted: () => Promise.all(allowed.map(reader.host.describe)),
    commit: (_repo, ref = 'HEAD') => git(world.gitDir, ['rev-parse', ref]),
  };
  const tools = forgeTools({ ...reader.forge, ...forge }, scope);
  async function run(name: string, input: object): Promise<string> {
    const tool = tools.find((candidate) => candidate.name === name);
    if (!tool) throw new Error(`There is no tool ${name}.`);
    return tool.run(tool.input.parse(input), signal);
  }
  return { tools, run };
}

const hitsIn = (text: string) => text.match(/^\S+#\d+/gm) ?? [];

test('the five definitions fit in 3,200 bytes', async () => {
  const definitions = toolsOn(await startWorld()).tools.map(({ name, description, input }) => {
    return { name, description, input_schema: z.toJSONSchema(input) };
  });
  expect(definitions).toHaveLength(5);
  expect(Buffer.byteLength(JSON.stringify(definitions))).toBeLessThan(3200);
});

test('no tool asks GitHub about a repository outside the scope', async () => {
  const world = await startWorld();
  const { run } = toolsOn(world, { allowed: [] });
  const inputs = { search_issues: {}, read_issue: { number: 1 }, checks: {}, job_log: { job: 1 }, deployments: {} };
  for (const [name, input] of Object.entries(inputs)) {
    await expect(run(name, { repo: REPO, ...input })).rejects.toThrow('not allowed');
  }
  await expect(run('search_issues', { query: 'anything' })).rejects.toThrow('Only local folders');
  expect(world.github.requests).toEqual([]);
});

describe('search_issues', () => {
  test.each(['classic', 'fine-grained', 'app'])(
    'filters by words, kind and state with %s credentials',
    async (kind) => {
      const world = await startWorld();
      const { repository, github, gitDir } = world;
      const createdAt = (day: number) => `2026-03-0${day}T10:00:00Z`;
      repository.addIssue({ title: 'Retry storm', labels: ['bug'], createdAt: createdAt(1) });
      repository.addPullRequest({
        title: 'Retry less',
        branch: 'fix',
        state: 'closed',
        merged: true,
        createdAt: createdAt(3),
      });
      github
        .addRepository('partner/sdk', { gitDir, private: true })
        .addIssue({ title: 'Typo', createdAt: createdAt(2) });
      const token = github.createToken({ fineGrained: kind === 'fine-grained' });
      const settings = kind === 'app' ? world.withApp() : world.withToken(token);
      const { run } = toolsOn(world, { settings, allowed: [REPO, 'partner/sdk'] });
      const search = async (input: object) => hitsIn(await run('search_issues', input));

      expect(await search({})).toEqual(['acme/api#2', 'partner/sdk#1', 'acme/api#1']);
      expect(await search({ repo: 'partner/sdk' })).toEqual(['partner/sdk#1']);
      expect(await search({ query: 'retry', kind: 'pull_request' })).toEqual(['acme/api#2']);
      expect(await run('search_issues', { state: 'merged' })).toContain('acme/api#2 merged pull request');
      expect(await run('search_issues', { query: 'label:bug' })).toBe(
        `acme/api#1 open issue: Retry storm | reporter 2026-03-01T10:00Z | labels: bug | ${WEB}/issues/1`,
      );
      expect(await run('search_issues', { query: 'absent' })).toBe('No matches.');
    },
  );

  test.each(['repo:acme/vault leak', 'org:acme leak', '(USER:"acme") OR leak', 'absent OR leak'])(
    'the query %s stays inside the allowlist',
    async (query) => {
      const world = await startWorld();
      world.github.addRepository('acme/vault', { gitDir: world.gitDir, private: true }).addIssue({ title: 'leak' });
      world.repository.addIssue({ title: 'leak' });
      expect(hitsIn(await toolsOn(world).run('search_issues', { query }))).toEqual(['acme/api#1']);
      expect(world.requestsTo('/search/issues')[0]?.query.q?.match(/\w+:\S+/g)).toEqual([`repo:${REPO}`]);
    },
  );

  test('drops what a host returns from outside the allowlist', async () => {
    const world = await startWorld();
    world.github.addRepository('acme/vault', { gitDir: world.gitDir }).addIssue({ title: 'leak' });
    const { searchIssues } = connectGitHubReader(world.withToken()).forge;
    const forge: Partial<ForgeReader> = {
      searchIssues: (search) => searchIssues({ ...search, repos: ['acme/vault'] }, signal),
    };
    expect(await toolsOn(world, { forge }).run('search_issues', {})).toBe('No matches.');
  });

  test('searches many repositories of an owner at once, and pages', async () => {
    const world = await startWorld();
    const add = (name: string) => world.github.addRepository(name, { gitDir: world.gitDir, defaultBranch: 'main' });
    const allowed = Array.from({ length: 25 }, (_, index) => `acme/service-${index}`);
    for (const name of [...allowed, 'acme/vault']) add(name).addIssue({ title: 'Flaky' });
    const { run } = toolsOn(world, { allowed });
    const first = await run('search_issues', { query: 'flaky' });
    expect(first).toContain('Call again with page=2');
    expect(world.requestsTo('/search/issues')).toHaveLength(1);
    const second = await run('search_issues', { query: 'flaky', page: 2 });
    expect(second).not.toContain('[cut');
    expect([...hitsIn(first), ...hitsIn(second)].sort()).toEqual(allowed.map((name) => `${name}#1`).sort());
  });

  test('says when a query is too long', async () => {
    const { run } = toolsOn(await startWorld());
    await expect(run('search_issues', { query: 'x'.repeat(257) })).rejects.toThrow('longer than 256 characters');
  });
});

describe('read_issue', () => {
  test('shows a pull request with its files and its discussion in time order', async () => {
    const world = await startWorld();
    const { repository } = world;
    const pull = repository.addPullRequest({ title: 'Retry less', branch: 'fix', body: 'Description', draft: true });
    repository.addInlineComment(pull, { body: 'First', path: 'retry.js', line: 2 });
    repository.addReview(pull, { state: 'COMMENTED' });
    repository.addReview(pull, { state: 'CHANGES_REQUESTED', body: 'Second' });
    const comment = repository.addComment(pull, { body: 'Third' });
    repository.addReview(pull, { state: 'PENDING', body: 'Unsent' });
    repository.addReview(pull, { state: 'APPROVED' });

    const text = await toolsOn(world).run('read_issue', { repo: REPO, number: 1 });
    expect(text).toContain('acme/api#1 open draft pull request: Retry less');
    expect(text).toContain(`fix into main, head ${world.fix}. diff with ref pull/1/head`);
    expect(text).toContain('added notes.md +1 -0\nmodified retry.js +1 -1');
    expect(text).toContain(`${WEB}/pull/1#issuecomment-${comment.id}`);
    expect(text.match(/^> .*|review: [a-z ]+\b|on retry\S+/gm)).toEqual([
      '> Description',
      'on retry.js:2',
      '> First',
      'review: changes requested',
      '> Second',
      '> Third',
      'review: approved',
    ]);
  });

  test('bounded pages add up to the whole of a long issue', async () => {
    const world = await startWorld();
    const issue = world.repository.addIssue({ title: 'Long', body: '§'.repeat(30_000) });
    for (let index = 0; index < 150; index++) world.repository.addComment(issue, { body: `Comment ${index}` });
    const { run } = toolsOn(world);
    let whole = '';
    for (let offset = 0; !Number.isNaN(offset); ) {
      const text = await run('read_issue', { repo: REPO, number: 1, offset });
      expect(text.length).toBeLessThan(RESULT_CHARACTERS + 100);
      whole += `${text}\n`;
      offset = Number(text.match(/offset=(\d+)\]$/)?.[1]);
    }
    expect(whole.match(/§/g)).toHaveLength(30_000);
    expect(whole.match(/^> Comment \d+$/gm)).toHaveLength(150);
  });

  test('says how many files were left out', async () => {
    const world = await startWorld();
    await world.commit(Object.fromEntries(Array.from({ length: 128 }, (_, index) => [`${index}.md`, 'text'])));
    await git(world.checkout, ['push', world.gitDir, 'fix']);
    world.repository.addPullRequest({ title: 'Wide', branch: 'fix' });
    expect(await toolsOn(world).run('read_issue', { repo: REPO, number: 1 })).toContain('[cut: 30 more files');
  });

  test('names an unknown number, and does not follow an issue to another repository', async () => {
    const world = await startWorld();
    const { run } = toolsOn(world);
    await expect(run('read_issue', { repo: REPO, number: 1 })).rejects.toThrow('could not find acme/api#1');
    world.github.addRepository('acme/vault', { gitDir: world.gitDir }).addIssue({ title: 'Moved' });
    world.github.intercept(
      ({ path }) =>
        path.startsWith(`/repos/${REPO}/issues`) &&
        Response.redirect(world.github.url + path.replace(REPO, 'acme/vault'), 301),
    );
    await expect(run('read_issue', { repo: REPO, number: 1 })).rejects.toThrow('moved to another repository');
  });
});

describe('checks', () => {
  function seed({ repository, fix: commit }: World) {
    repository.addCheck({ commit, name: 'coverage', conclusion: 'success', title: '91%' });
    repository.addJob({ commit, name: 'build', conclusion: null });
    repository.addStatus({ commit, context: 'preview', state: 'pending' });
    repository.addStatus({ commit, context: 'preview', state: 'error', url: 'https://ci.example.com/1' });
    return repository.addJob({ commit, name: 'test', conclusion: 'failure' });
  }

  test('lists runs and statuses together, failures first', async () => {
    const world = await startWorld();
    const { id } = seed(world);
    const { run } = toolsOn(world);
    expect((await run('checks', { repo: REPO, ref: 'fix' })).split('\n')).toEqual([
      `${REPO} ${WEB}/commit/${world.fix}`,
      '2 failed, 1 pending, 1 passed',
      expect.stringContaining(`failure: test | job ${id} | ${WEB}/actions/runs/`),
      'error: preview | https://ci.example.com/1',
      expect.stringContaining('in_progress: build'),
      expect.stringContaining(`success: coverage | 91% | ${WEB}/runs/`),
    ]);
    expect(await run('checks', { repo: REPO })).toContain('No checks found.');
  });

  test('a failure on a later page still comes first', async () => {
    const world = await startWorld();
    for (let index = 0; index <= 250; index++) {
      const conclusion = index < 250 ? 'success' : 'timed_out';
      world.repository.addJob({ commit: world.main, name: `shard ${index}`, conclusion });
    }
    const text = await toolsOn(world).run('checks', { repo: REPO });
    expect(text).toContain('1 failed, 250 passed\ntimed_out: shard 250');
    expect(text).toMatch(/Call again with offset=\d+\]$/);
  });

  test('a fine-grained token still gets Actions jobs, and is told of the gap', async () => {
    const world = await startWorld();
    const { id } = seed(world);
    const settings = world.withToken(world.github.createToken({ fineGrained: true }));
    const text = await toolsOn(world, { settings }).run('checks', { repo: REPO, ref: 'fix' });
    expect(text).toContain(`failure: test | job ${id}`);
    expect(text).toMatch(/\[incomplete: .*check runs/);
  });

  test('an App reads what it was granted, and names what it was not', async () => {
    const world = await startWorld({ appPermissions: { contents: 'read', checks: 'read' } });
    seed(world);
    const { run } = toolsOn(world, { settings: world.withApp() });
    expect(await run('checks', { repo: REPO, ref: 'fix' })).toMatch(/statuses=read.*failure: test/s);
    await expect(run('deployments', { repo: REPO })).rejects.toThrow('the GitHub App the permission deployments=read');
  });
});

describe('job_log', () => {
  async function jobWith(log: World['repository']['jobs'][number]['log'], conclusion: 'failure' | null = 'failure') {
    const world = await startWorld();
    const { id } = world.repository.addJob({ commit: world.main, name: 'test', conclusion, log });
    const { run } = toolsOn(world);
    return (before?: number) => run('job_log', { repo: REPO, job: id, before });
  }

  test('strips timestamps, colours and redrawn progress', async () => {
    const time = '2026-03-01T10:00:00.1234567Z';
    const read = await jobWith(`\uFEFF${time} \x1b[31mFAIL\x1b[0m café\r\n${time} 10%\r100%\n${time}   at retry.js:2`);
    const [heading, ...lines] = (await read()).split('\n');
    expect(heading).toContain(`test: failure ${WEB}/actions/runs/`);
    expect(lines).toEqual(['[lines 1-3 of 3]', 'FAIL café', '100%', '  at retry.js:2']);
  });

  test('shows the failure under its line numbers, which lead to the lines before it', async () => {
    const noise = Array.from({ length: 1000 }, (_, index) => `step ${index}`);
    const read = await jobWith([...noise, '--- FAIL: TestTotal', ...noise].join('\n'));
    const [, first] = (await read()).match(/\[lines (\d+)-\d+ of 2001\]\n[^[]*--- FAIL: TestTotal/) ?? [];
    expect(await read(Number(first))).toMatch(new RegExp(`\nstep ${Number(first) - 2}$`));
  });

  test('pages back from the end to the start without a gap', async () => {
    const all = Array.from({ length: 1000 }, (_, index) => `step ${index} ✓`);
    const read = await jobWith(`${all.join('\n')}\n`);
    const seen: string[] = [];
    let before = 5000;
    do {
      const [, note, ...lines] = (await read(before)).split('\n');
      expect(Buffer.byteLength(lines.join('\n'))).toBeLessThanOrEqual(4096);
      seen.unshift(...lines);
      before = Number(note?.match(/before=(\d+)/)?.[1]);
    } while (before);
    expect(seen).toEqual(all);
  });

  test('keeps the two ends of a line of 50 MB', async () => {
    const read = await jobWith(() => ['start', ...Array<string>(800).fill('x'.repeat(65_536)), 'end\nError: boom\n']);
    expect(await read()).toMatch(/\nstartx+… \[cut\] …x+end\nError: boom$/);
  });

  test('explains a log that is empty, expired or not there yet', async () => {
    expect(await (await jobWith(''))()).toContain('The log is empty.');
    await expect((await jobWith(null))()).rejects.toThrow('has expired');
    await expect((await jobWith('', null))()).rejects.toThrow('no log until it ends');
  });
});

test('deployments come newest first, with their latest status', async () => {
  const world = await startWorld();
  const { repository, main, fix } = world;
  const statuses = [{ state: 'in_progress' }, { state: 'failure', url: 'https://deploy.example.com/1' }];
  repository.addDeployment({ commit: main, environment: 'production', statuses });
  for (let count = 0; count < 10; count++) repository.addDeployment({ commit: fix, environment: 'staging' });
  const { run } = toolsOn(world);
  const production = new RegExp(`^${REPO} ${WEB}/deployments\nproduction: failure .* main ${main} .*example.com/1$`);

  const first = await run('deployments', { repo: REPO });
  expect(first.match(/^staging: no status yet/gm)).toHaveLength(10);
  expect(first).toContain('Call again with page=2');
  expect(await run('deployments', { repo: REPO, page: 2 })).toMatch(production);
  expect(await run('deployments', { repo: REPO, environment: 'production' })).toMatch(production);
  expect(await run('deployments', { repo: REPO, environment: 'moon' })).toContain('No deployments');
});
