import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, onTestFinished } from 'vitest';
import { sandboxFolders } from '../../adapters/local-sandbox/folders.ts';
import { commitFiles, gitIn, SHOP } from '../../standins/sample-repository.ts';
import { startWorld } from '../../standins/world.ts';

export const ROOT = join(import.meta.dirname, '../..');
const BIN = join(ROOT, 'bin/beavers.js');
export const REPO = 'acme/shop';

export const call = (name, input) => ({ calls: [{ name, input }] });
const roleOf = ({ tools }) => (tools.includes('bash') ? 'coder' : tools.includes('edit_memory') ? 'curator' : 'front');
export const toolResults = (request) => request.messages.filter(({ role }) => role === 'tool').map(({ text }) => text);

/** A scripted model from a list of turns for each role. A turn is a reply, or a function that makes one. */
export const scripted = (roles) => (request) => {
  const turns = roles[roleOf(request)] ?? [];
  const turn = Array.isArray(turns) ? turns[request.messages.filter(({ role }) => role === 'assistant').length] : turns;
  return (typeof turn === 'function' ? turn(request) : turn) ?? { text: 'Done.' };
};

export const order = (item = {}, rest = {}) => ({
  summary: 'Ship orders of 50 dollars free',
  repos: [{ repo: REPO, role: 'primary', output: 'pull_request', task: 'Make the threshold inclusive.', ...item }],
  stopAt: 'The tests pass.',
  ...rest,
});

export const EDIT = `node -e "const fs = require('fs'), f = 'src/shipping.js'; fs.writeFileSync(f, fs.readFileSync(f, 'utf8').replace('> FREE', '>= FREE'))"`;
export const COMMIT = 'git add -A && git commit -qm "Change shipping"';
export const BREAK = `echo "export const shippingCost = () => 1;" > src/shipping.js`;
export const FIX = `${EDIT} && ${COMMIT}`;

/** The front agent delegates, and the coder runs one command and claims success. */
export const changeScript = (command = FIX, workOrder = order(), roles = {}) =>
  scripted({
    front: [call('delegate', workOrder), { text: 'Reviewed.' }],
    coder: [call('bash', { command }), { text: 'All done, and every test passes.' }],
    ...roles,
  });

/** The stand-ins with one repository, and ways to drive the real command against them. All of it ends with the test. */
export async function setUp(script, { files = SHOP, toml = '', env = {}, slack: slackOptions = {}, github = {} } = {}) {
  const world = await startWorld(script, { rateLimits: false, ...slackOptions }, github);
  const { slack, channel, home } = world;
  const repo = world.addRepository(REPO, files);
  const environment = {
    PATH: process.env.PATH,
    HOME: process.env.HOME,
    ...world.environment,
    BEAVERS_REPOS: REPO,
    ...env,
  };
  const servers = [];
  const writeHome = (name, content) => {
    mkdirSync(home, { recursive: true });
    writeFileSync(join(home, name), content);
  };
  if (toml) writeHome('beavers.toml', toml);
  onTestFinished(async () => {
    await Promise.all(servers.map((server) => server.kill()));
    await world.close();
  });

  function query(sql) {
    const db = new DatabaseSync(join(home, 'beavers.db'), { timeout: 5000 });
    try {
      return db.prepare(sql).all();
    } finally {
      db.close();
    }
  }

  const replies = (ts, place = channel) => slack.thread(place, ts).filter(({ user }) => user === slack.botUserId);
  const isFinal = (message) => !JSON.stringify(message.blocks).includes(':transient');
  const hasTitle = ({ blocks }, title) => blocks[0]?.type === 'header' && blocks[0].text.text.startsWith(title);
  const titled = (ts, title) => slack.waitFor(() => replies(ts).find((message) => hasTitle(message, title)));
  const mention = (text, where = {}) =>
    slack.say({ channel, user: world.requester, text: `<@${slack.botUserId}> ${text}`, ...where });
  const settled = (runs = 1) =>
    expect
      .poll(() => [
        query("select id from runs where state_name = 'done'").length >= runs,
        query(
          "select id from runs where state_name not in ('done', 'waiting', 'kept', 'offered', 'dead') union select id from jobs",
        ).length,
      ])
      .toEqual([true, 0]);

  const test = {
    ...world,
    isFinal,
    firstLines: (ts, place = channel) => replies(ts, place).map(({ text }) => text.split('\n')[0]),
    ...{ repo, environment, writeHome, query, replies, titled, mention, settled },
    requestsBy: (role) => world.model.requests.filter((request) => roleOf(request) === role),

    async serve(extra = {}) {
      const child = spawn(process.execPath, [BIN, 'serve'], { env: { ...environment, ...extra }, cwd: world.folder });
      const exited = once(child, 'exit');
      const kill = () => {
        child.kill('SIGKILL');
        return exited;
      };
      const server = { output: '', child, exited, healthUrl: '', kill };
      servers.push(server);
      await new Promise((resolve, reject) => {
        for (const stream of [child.stdout, child.stderr]) {
          stream.on('data', (chunk) => {
            server.output += chunk;
            server.healthUrl = /Health: (\S+)/.exec(server.output)?.[1];
            if (server.healthUrl) resolve();
          });
        }
        child.on('close', () => reject(new Error(server.output)));
      });
      return server;
    },

    cli(args, { cwd = world.folder, env: extra = {}, input = '' } = {}) {
      const { promise, resolve } = Promise.withResolvers();
      const child = execFile(
        process.execPath,
        [BIN, ...args],
        { cwd, env: { ...environment, ...extra } },
        (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
      );
      child.stdin.end(input);
      return Object.assign(promise, { child });
    },

    /** Mentions Beavers, and returns its reply. */
    async ask(text, where = {}) {
      const before = where.thread ? replies(where.thread, where.channel).length : 0;
      const ts = mention(text, where);
      return slack.waitFor(() =>
        replies(where.thread ?? ts, where.channel)
          .slice(before)
          .find(isFinal),
      );
    },

    /** The thread's messages that have this title, once there are so many. */
    async allTitled(ts, title, count) {
      const matching = () => replies(ts).filter((message) => hasTitle(message, title));
      return slack.waitFor(() => matching().length >= count && matching());
    },

    /** The labels of the buttons that the thread shows now. */
    buttons: (ts) =>
      replies(ts)
        .flatMap(({ blocks }) => blocks.filter(({ type }) => type === 'actions'))
        .flatMap(({ elements }) => elements.map(({ text }) => text.text)),

    /** A button is on the last part of a long message. */
    async pressIn(ts, button, user = world.owner) {
      const holder = await slack.waitFor(() =>
        replies(ts).findLast(({ blocks }) => JSON.stringify(blocks).includes(`"${button}"`)),
      );
      await slack.click({ channel, ts: holder.ts, user, button });
    },

    /** Asks for a further change in a thread, and returns its receipt. */
    async followUp(ts, approver = world.owner) {
      const [cards, receipts] = await Promise.all(
        ['Work order', 'Receipt'].map((title) => test.allTitled(ts, title, 0)),
      );
      mention('One more thing.', { thread: ts });
      await test.allTitled(ts, 'Work order', cards.length + 1);
      await test.pressIn(ts, 'Approve', approver);
      const receipt = (await test.allTitled(ts, 'Receipt', receipts.length + 1)).at(-1);
      await settled();
      return receipt.text;
    },

    /** The variables that make Beavers act as the stand-in's GitHub App. */
    asApp: () => ({
      GITHUB_TOKEN: '',
      GITHUB_APP_ID: world.github.app.id,
      GITHUB_APP_PRIVATE_KEY: world.github.app.privateKey,
    }),

    /** Asks for a change, and returns the thread and its card. */
    async propose() {
      const ts = mention('Please fix shipping.');
      const card = await titled(ts, 'Work order');
      const buttons = structuredClone(card.blocks);
      return {
        ts,
        card,
        buttons,
        press: (button, user = world.owner) => slack.click({ channel, ts: card.ts, user, button }),
      };
    },

    /** The whole change, approved by the owner. */
    async change() {
      const { ts, press } = await test.propose();
      await press('Approve');
      const receipt = await titled(ts, 'Receipt');
      await settled();
      return { ts, receipt: receipt.text };
    },
  };
  return test;
}

/** A promise that the test settles, to hold something up. */
export const latch = () => Promise.withResolvers();

/** Credentials are built at run time, so that no scanner finds one in this repository. */
export const fakeToken = () => `ghp_${'aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6'}`;

/** Kills Beavers the first time that a stand-in's traffic matches, and starts it again. */
export async function crashAt(t, standIn, matches, failure) {
  const server = await t.serve();
  const killed = latch();
  const remove = standIn.intercept(async (traffic) => {
    if (!matches(traffic)) return undefined;
    remove();
    await server.kill();
    killed.resolve();
    return failure;
  });
  return { restarted: killed.promise.then(() => t.serve()) };
}

/** The folders of this home's local sandboxes. */
export const sandboxesOf = ({ home }) => sandboxFolders(home);

export const DOWN = () => Response.json({ message: 'Down' }, { status: 502 });

/** A person pushes a commit to a branch, which starts from `from` if it is new. */
export function pushTo({ clone }, branch, files, from = 'main') {
  gitIn(clone, 'fetch', '--quiet', 'origin', '+refs/heads/*:refs/remotes/origin/*');
  const exists = gitIn(clone, 'branch', '--remotes', '--list', `origin/${branch}`);
  gitIn(clone, 'checkout', '--quiet', '--detach', `origin/${exists ? branch : from}`);
  const commit = commitFiles(clone, files);
  gitIn(clone, 'push', '--quiet', 'origin', `HEAD:refs/heads/${branch}`);
  return commit;
}
