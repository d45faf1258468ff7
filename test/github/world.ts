import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import type { GitHubSettings } from '../../adapters/github/settings.ts';
import { startGitHub } from '../../standins/github/index.ts';

export const REPO = 'acme/api';
export const ALL_KINDS = [
  'check',
  'issue opened',
  'pull request opened',
  'review requested',
  'comment',
  'review',
] as const;
export const signal = new AbortController().signal;

/** Asynchronous, because the stand-in that git talks to runs in this process. */
export async function git(cwd: string, args: string[], authorization?: string): Promise<string> {
  const settings = ['user.name=Author', 'user.email=author@example.com'];
  if (authorization) settings.push(`http.extraHeader=Authorization: ${authorization}`);
  const env = {
    PATH: process.env.PATH,
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_TERMINAL_PROMPT: '0',
  };
  const all = [...settings.flatMap((setting) => ['-c', setting]), ...args];
  return (await promisify(execFile)('git', all, { cwd, env })).stdout.trim();
}

export const basic = (token: string) => `Basic ${Buffer.from(`x-access-token:${token}`).toString('base64')}`;

/** A stand-in with one private repository, whose `fix` branch is a commit ahead of `main`. Ends with the test. */
export async function startWorld(options: Parameters<typeof startGitHub>[0] = {}) {
  const folder = await mkdtemp(join(tmpdir(), 'beavers-github-'));
  const github = await startGitHub(options);
  onTestFinished(async () => {
    await github.close();
    await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  });

  const checkout = join(folder, 'checkout');
  const gitDir = join(folder, 'api.git');
  async function commit(files: Record<string, string | Buffer>): Promise<string> {
    await Promise.all(Object.entries(files).map(([name, content]) => writeFile(join(checkout, name), content)));
    await git(checkout, ['add', '.']);
    await git(checkout, ['commit', '-m', 'Change files']);
    return git(checkout, ['rev-parse', 'HEAD']);
  }
  await git(folder, ['init', '-b', 'main', checkout]);
  const main = await commit({ 'retry.js': 'one\ntwo\n' });
  await git(checkout, ['switch', '-c', 'fix']);
  const fix = await commit({ 'retry.js': 'one\nthree\n', 'notes.md': 'notes\n' });
  await git(folder, ['clone', '--bare', '-b', 'main', checkout, gitDir]);

  const repository = github.addRepository(REPO, { gitDir, private: true });
  const secrets: string[] = [];
  const base = { apiUrl: github.url, onSecret: (value: string) => void secrets.push(value) };
  const withToken = (token = github.token): GitHubSettings => ({ ...base, auth: { kind: 'token', token } });
  const withApp = (app = github.app): GitHubSettings => ({
    ...base,
    auth: { kind: 'app', appId: app.id, privateKey: app.privateKey },
  });
  return {
    github,
    repository,
    folder,
    checkout,
    gitDir,
    main,
    fix,
    secrets,
    commit,
    withToken,
    withApp,
    settings: (kind: 'token' | 'app') => (kind === 'app' ? withApp() : withToken()),
    cloneUrl: `${github.url}/${REPO}.git`,
    requestsTo: (ending: string) => github.requests.filter(({ path }) => path.endsWith(ending)),
  };
}

export type World = Awaited<ReturnType<typeof startWorld>>;
