import { execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chown, copyFile, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { commitFiles, type Files, gitIn } from '../../standins/sample-repository.ts';
import { makeSigningKey } from './signing-key.ts';

const NOBODY = 65_534;

const program =
  process.env.BEAVERS_TEST_GITEA ||
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, 'gitea'))
    .find(existsSync);

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

const settingsFor = (port: number) => `
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[oauth2]
ENABLED = false
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;

/** Runs the server until the test ends. `command` runs Gitea's own command line on the same data. */
async function serve(installed: string, folder: string) {
  const port = await freePort();
  const settings = join(folder, 'app.ini');
  await writeFile(settings, settingsFor(port));
  // Gitea will not run as root, so root hands it to a user who may be unable to reach the checkout.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  const gitea = user ? join(folder, 'gitea') : installed;
  if (user) {
    await copyFile(installed, gitea);
    await Promise.all([folder, settings].map((path) => chown(path, NOBODY, NOBODY)));
  }
  const options = { ...user, cwd: folder, env: { PATH: process.env.PATH, HOME: folder, GITEA_WORK_DIR: folder } };
  const server = spawn(gitea, ['--config', settings, 'web'], options);
  let log = '';
  for (const output of [server.stdout, server.stderr]) output.on('data', (chunk) => (log += chunk));
  const ended = once(server, 'exit');
  onTestFinished(async () => {
    server.kill('SIGKILL');
    await ended;
  });
  await once(server, 'spawn');

  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/api/healthz`).catch(() => undefined))?.ok) {
    if (server.exitCode !== null || server.signalCode) throw new Error(`Gitea did not start:\n${log}`);
    await sleep(100);
  }
  const command = async (...args: string[]) =>
    (await promisify(execFile)(gitea, ['--config', settings, ...args], options)).stdout;
  return { url, command };
}

/**
 * A real Gitea on loopback, or the test is skipped. Beavers is the user `beavers`, with a verified signing key.
 * `alice` owns the organisation `acme`.
 */
export async function startGitea({ skip }: { skip(reason: string): never }) {
  if (!program) return skip('Gitea is not on PATH, and BEAVERS_TEST_GITEA does not name it. .ci/run installs it.');
  const folder = await mkdtemp(join(tmpdir(), 'beavers-gitea-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true, maxRetries: 5 }));
  const { url, command } = await serve(resolve(program), folder);
  const apiUrl = `${url}/api/v1`;

  async function addUser(login: string) {
    const email = `${login}@example.com`;
    const details = ['--username', login, '--email', email, '--password', randomUUID(), '--must-change-password=false'];
    const said = await command('admin', 'user', 'create', ...details, '--access-token', '--access-token-scopes=all');
    const token = /\b[0-9a-f]{40}\b/.exec(said)?.[0];
    if (!token) throw new Error(`Gitea made no token for ${login}:\n${said}`);
    /** Calls the API as this user. */
    async function api<Reply = unknown>(method: string, path: string, body?: object): Promise<Reply> {
      const headers = { authorization: `token ${token}`, 'content-type': 'application/json' };
      const reply = await fetch(`${apiUrl}${path}`, { method, headers, ...(body && { body: JSON.stringify(body) }) });
      const text = await reply.text();
      if (!reply.ok) throw new Error(`Gitea answered ${method} ${path} with ${reply.status}: ${text}`);
      return JSON.parse(text || 'null');
    }
    return { login, email, token, api };
  }

  const alice = await addUser('alice');
  const beavers = await addUser('beavers');
  await alice.api('POST', '/orgs', { username: 'acme' });
  const signingKey = makeSigningKey(folder);
  await beavers.api('POST', '/user/keys', { title: 'signing', key: signingKey.publicKey });
  // Gitea trusts a key once its owner has answered a challenge, for which it has a web page and no API.
  const database = new DatabaseSync(join(folder, 'data/gitea.db'), { timeout: 30_000 });
  database.exec('UPDATE public_key SET verified = 1');
  database.close();

  return {
    ...{ url, apiUrl, folder, alice, beavers, signingKey, addUser },
    environment: { GITHUB_API_URL: apiUrl, GITHUB_TOKEN: beavers.token, BEAVERS_SIGNING_KEY: signingKey.path },

    /** A private `acme/…`. `clone` is alice's working folder, whose `origin` it is. */
    async addRepository(name: string, files: Files) {
      const [owner, shortName] = name.split('/');
      await alice.api('POST', `/orgs/${owner}/repos`, { name: shortName, private: true, default_branch: 'main' });
      // Gitea shows other people's roles only to a repository's administrators.
      await alice.api('PUT', `/repos/${name}/collaborators/beavers`, { permission: 'admin' });
      const clone = join(folder, 'clones', name);
      const commit = commitFiles(clone, files);
      gitIn(clone, 'remote', 'add', 'origin', `${url.replace('//', `//alice:${alice.token}@`)}/${name}.git`);
      gitIn(clone, 'push', '--quiet', 'origin', 'HEAD:refs/heads/main');
      // It takes in a push after answering it.
      while ((await alice.api<{ empty: boolean }>('GET', `/repos/${name}`)).empty) await sleep(100);
      const requireSignatures = (branches: string) =>
        alice.api('POST', `/repos/${name}/branch_protections`, {
          rule_name: branches,
          enable_push: true,
          require_signed_commits: true,
        });
      return { clone, commit, requireSignatures };
    },
  };
}
