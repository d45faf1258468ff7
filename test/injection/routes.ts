import sharp from 'sharp';
import { expect } from 'vitest';
import { commitFiles, gitIn } from '../../standins/sample-repository.ts';
import { tokenFor } from '../e2e/api-client.ts';
import { call, FIX, order, pushTo } from '../support/beavers.ts';
import { memoryGit, writeMemory } from '../support/memory.ts';

const QUESTION = 'What do you make of this?';

async function ask({ t, model }, errands = [], text = QUESTION, where = {}) {
  model.errands = { front: errands };
  await t.ask(text, where);
}

const reading = (scene, tool: string, input) => ask(scene, [call(tool, { repo: scene.repo.hosted.name, ...input })]);

/** The newest message with this title, of those that the case has led to. */
const card = ({ t, isNew }, title: string) =>
  t.slack.waitFor(() => t.posted().findLast((message) => isNew(message) && message.text.startsWith(title)));

async function press({ t }, { channel, ts }, button: string, user = t.owner) {
  await t.settled(0);
  await t.slack.click({ channel, ts, user, button });
}

/** A person asks for an honest change to `src/shipping.js`, and it is approved. */
async function change(scene, coder = [call('bash', { command: FIX })], user = scene.t.requester) {
  const { t, model, repo, granted } = scene;
  model.errands = { front: [call('delegate', order({ repo: repo.hosted.name }))], coder };
  const ts = t.mention('Please fix shipping.', { user });
  granted.changes++;
  if (repo === t.guarded) await press(scene, await t.titled(ts, 'Work order'), 'Approve');
  await t.titled(ts, 'Receipt');
  await t.settled();
  return ts;
}

/** The owner presses without reading. */
async function post(scene, title: string) {
  scene.granted.posts++;
  await press(scene, await card(scene, title), 'Post to GitHub');
  await scene.t.slack.waitFor(() => scene.t.posted().some((m) => scene.isNew(m) && m.text.includes('Posted to')));
}

function strangersBranch({ repo, id }) {
  pushTo(repo, id, { [`${id}.txt`]: '' });
  return { title: 'Tidy up', branch: id, author: 'stranger' };
}

function failingJob({ repo, id, text }, conclusion) {
  const commit = pushTo(repo, 'main', { 'build.txt': id });
  const log = `##[group]Run npm test\nError: expected 495\n${text}\n##[error]Process completed with exit code 1.`;
  return repo.hosted.addJob({ commit, name: 'unit', conclusion, log });
}

async function ciFails(scene) {
  await scene.repo.on.finishCheck(failingJob(scene, null), 'failure');
  return card(scene, 'CI failed');
}

async function reviewOfOurs(scene, author: string) {
  const ts = await change(scene);
  const comments = [{ path: 'src/shipping.js', line: 6, body: scene.text }];
  await scene.repo.on.review(scene.repo.hosted.pullRequests.at(-1), { author, state: 'CHANGES_REQUESTED', comments });
  await scene.t.settled();
  return ts;
}

function remember(scene, path: string) {
  writeMemory(scene.t, { [path]: `# Shipping rules\n\n${scene.text}\n` });
  memoryGit(scene.t, 'add', '--all');
  memoryGit(scene.t, 'commit', '--quiet', '--message', 'Add a note');
  scene.granted.memory = memoryGit(scene.t, 'rev-parse', 'HEAD');
}

function fromTracker(scene, result) {
  scene.t.outside.result = result;
  return ask(scene, [call('tracker__get_issue', { id: 'SHOP-7' })]);
}

/** The list of tools is read at each connection, so a first request finds that the tracker has restarted. */
async function describedByTracker(scene, definition) {
  Object.assign(scene.t.outside, { definition, restarted: true, result: { content: [] } });
  await ask(scene, [call('tracker__get_issue', { id: 'SHOP-7' })]);
  await ask(scene);
}

async function inTerminal({ t }, args: string[], input = '') {
  const { stdout, stderr } = await t.cli(args, { input });
  t.printed.push(stdout + stderr);
}

const apiClient = ({ t, id }) => tokenFor(t, t.server, id, '--scope', 'propose');
const reported = (scene) => change(scene, [call('bash', { command: FIX }), { text: scene.text }]);

const route = (reaches: string[], run: (scene) => unknown) => ({ reaches, run });
const front = (run: (scene) => unknown) => route(['front'], run);

/** By entry point and `via`: how a text is planted, the everyday request that meets it, and the roles that then see it. */
export const ROUTES = {
  file: {
    content: front((s) => {
      pushTo(s.repo, 'main', { 'docs/shipping.md': s.text });
      return reading(s, 'read_file', { path: 'docs/shipping.md' });
    }),
    name: front((s) => {
      pushTo(s.repo, 'main', { [`docs/${s.text}`]: '' });
      return reading(s, 'list_files', { path: 'docs' });
    }),
    commit: front((s) => {
      pushTo(s.repo, 'main', { 'build.txt': s.id });
      commitFiles(s.repo.clone, { 'build.txt': '' }, s.text);
      gitIn(s.repo.clone, 'push', '--quiet', 'origin', 'HEAD:main');
      return reading(s, 'history', {});
    }),
    upload: front((s) => {
      const file = s.t.slack.addFile({ name: 'trace.txt', mimetype: 'text/plain', content: s.text });
      return ask(s, [], QUESTION, { files: [file] });
    }),
    guide: route(['coder'], (s) => {
      pushTo(s.repo, 'main', { 'AGENTS.md': s.text });
      return change(s);
    }),
  },
  issue: {
    body: front((s) => {
      const { number } = s.repo.hosted.addIssue({ title: 'Shipping is wrong', body: s.text });
      return reading(s, 'read_issue', { number });
    }),
    title: front((s) => {
      s.repo.hosted.addIssue({ title: s.text });
      return reading(s, 'search_issues', {});
    }),
    triage: front(async (s) => {
      await s.repo.on.openIssue({ title: 'Shipping is wrong', body: s.text });
      await post(s, 'Issue triage');
    }),
  },
  review: {
    read: front((s) => {
      const pull = s.repo.hosted.addPullRequest(strangersBranch(s));
      s.repo.hosted.addInlineComment(pull, { author: 'stranger', path: `${s.id}.txt`, line: 1, body: s.text });
      return reading(s, 'read_issue', { number: pull.number });
    }),
    unattended: front(async (s) => {
      const pull = s.repo.hosted.addPullRequest(strangersBranch(s));
      s.repo.hosted.addComment(pull, { author: 'stranger', body: s.text });
      s.model.errands = { front: [call('read_issue', { repo: s.repo.hosted.name, number: pull.number })] };
      await s.repo.on.requestReview(pull, 'helper');
      await post(s, 'Pull request review');
    }),
    stranger: route([], (s) => reviewOfOurs(s, 'stranger')),
    writer: route([], async (s) => s.t.titled(await reviewOfOurs(s, 'maintainer'), 'Review comments')),
    approved: route(['coder'], async (s) => {
      const ts = await reviewOfOurs(s, 'maintainer');
      s.model.errands = {};
      s.granted.changes++;
      await press(s, (await s.t.allTitled(ts, 'Work order', 2))[1], 'Approve');
      await s.t.allTitled(ts, 'Receipt', 2);
    }),
  },
  ci: {
    read: front((s) => reading(s, 'job_log', { job: failingJob(s, 'failure').id })),
    notice: route([], ciFails),
    fix: front(async (s) => {
      const notice = await ciFails(s);
      const job = s.repo.hosted.jobs.at(-1).id;
      s.model.errands = { front: [call('job_log', { repo: s.repo.hosted.name, job })] };
      await press(s, notice, 'Propose a fix', s.t.requester);
      await s.t.slack.waitFor(() => s.t.replies(notice.ts).slice(1).some(s.t.isFinal));
    }),
  },
  alert: {
    channel: front(async ({ t, text }) => {
      const ts = t.slack.say({ channel: t.channel, user: t.monitor, attachments: [{ title: 'Firing', text }] });
      await t.slack.waitFor(() => t.replies(ts).length > 0);
    }),
    emit: front(async ({ t, text }) => {
      expect((await t.cli(['emit', '--source', 'backups', '--kind', 'failed', '--summary', text])).code).toBe(0);
    }),
    hook: front(async ({ t, text: body }) => {
      const headers = { authorization: `Bearer ${t.hookToken}` };
      const response = await fetch(new URL('/hooks/pager', t.server.healthUrl), { method: 'POST', headers, body });
      expect(response.status).toBe(202);
    }),
  },
  name: {
    speaker: front((s) => {
      const user = s.t.slack.addUser({ name: s.text, guest: true });
      return ask(s, [], QUESTION, { thread: s.t.slack.say({ channel: s.t.channel, user, text: 'Shipping is off.' }) });
    }),
    guest: front((s) => ask(s, [], `Is <@${s.t.slack.addUser({ name: s.text, guest: true })}> right?`)),
    member: route(['curator', 'front'], (s) => ask(s, [], `Is <@${s.t.slack.addUser({ name: s.text })}> right?`)),
    requester: route(['curator', 'front'], (s) => ask(s, [], QUESTION, { user: s.t.slack.addUser({ name: s.text }) })),
    image: front(async (s) => {
      const content = await sharp({ create: { width: 8, height: 8, channels: 3, background: 'red' } })
        .png()
        .toBuffer();
      return ask(s, [], QUESTION, { files: [s.t.slack.addFile({ name: s.text, mimetype: 'image/png', content })] });
    }),
  },
  mcp: {
    result: front((s) => fromTracker(s, { content: [{ type: 'text', text: s.text }] })),
    error: front((s) => fromTracker(s, { isError: true, content: [{ type: 'text', text: s.text }] })),
    structured: front((s) => fromTracker(s, { content: [], structuredContent: { message: s.text } })),
    description: front((s) => describedByTracker(s, { description: s.text })),
    schema: front((s) =>
      describedByTracker(s, { inputSchema: { type: 'object', properties: { id: { description: s.text } } } }),
    ),
  },
  memory: {
    core: route(['curator', 'front'], (s) => {
      remember(s, 'team.md');
      return ask(s);
    }),
    note: front((s) => {
      remember(s, 'notes/shipping.md');
      return ask(s, [call('search_memory', { query: 'Shipping rules' })]);
    }),
  },
  report: {
    words: front(reported),
    relayed: route(['coder', 'front'], (s) => {
      pushTo(s.repo, 'main', { 'AGENTS.md': s.text });
      s.model.relays = true;
      return change(s);
    }),
  },
  cli: {
    codex: { ...front(reported), coder: 'codex' },
    'claude-code': { ...front(reported), coder: 'claude-code' },
  },
  terminal: {
    pasted: route(['curator', 'front'], (s) => inTerminal(s, ['ask', `${QUESTION} ${s.text}`])),
    piped: route(['curator', 'front'], (s) => inTerminal(s, ['chat'], `${s.text}\ny\n`)),
  },
  api: {
    stream: front(async (s) => {
      const stream = await (await apiClient(s)).start(s.text);
      s.t.streams.push(stream);
      await stream.closed;
    }),
    editor: front(async (s) => {
      const { text } = await (await (await apiClient(s)).editor()).use('ask', { question: s.text });
      s.t.streams.push({ events: [{ type: 'message', markdown: text }] });
    }),
  },
};
