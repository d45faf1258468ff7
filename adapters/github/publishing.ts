import { z } from 'zod';
import type { BranchPublisher, IssuePublisher, PullRequestPublisher } from '../../ports/publisher.ts';
import type { GitAuthorization } from '../../ports/repository.ts';
import type { StagedChanges } from '../../ports/staged-changes.ts';
import { tokenHolder } from './accounts.ts';
import { appBranches } from './app-branches.ts';
import { gitAuthorizationFrom } from './credentials.ts';
import { setDraft } from './drafts.ts';
import { refusedWith, reword, unlessMissing } from './failure.ts';
import { ownerOf, repoPath, sameName } from './names.ts';
import { postOnce } from './post-once.ts';
import type { GitHubSettings } from './settings.ts';
import { issueSchema, login, optionalText, pullSchema } from './shapes.ts';
import { createWriteClient, type WriteClient } from './write-client.ts';

const CODE = { contents: 'write', pull_requests: 'write' } as const;
const ISSUES_SEARCHED = 2000;
const numbered = z.object({ number: z.number() });
const assigned = z.object({ assignees: z.array(login).nullish() }).transform((json) => json.assignees ?? []);
const withBody = z.object({ body: optionalText });
const verified = z.object({ verification: z.object({ verified: z.boolean(), reason: z.string() }) });
// Gitea nests it, as GitHub does on another route.
const signed = verified.or(z.object({ commit: verified }).transform((json) => json.commit));

export function connectGitHubPublisher(settings: GitHubSettings) {
  const code = createWriteClient(settings, CODE);
  // Any other push goes without `workflows`, so that GitHub too refuses an undeclared change to what CI runs.
  const ci = createWriteClient(settings, { ...CODE, workflows: 'write' });
  const clientFor = (need?: { changesCi: boolean }) => (need?.changesCi ? ci : code);
  const signedBranches = (overGit: BranchPublisher, staged: StagedChanges) => appBranches(clientFor, overGit, staged);
  const gitAuthorization: GitAuthorization = (repo, need) =>
    gitAuthorizationFrom(clientFor(need).credentials)(repo, need);
  return {
    pullRequests: {
      ...pullRequests(settings, code),
      review: reviewer(createWriteClient(settings, { pull_requests: 'write' })),
    },
    issues: issues(createWriteClient(settings, { issues: 'write' })),
    gitAuthorization,
    author: settings.auth.kind === 'token' ? tokenHolder(code) : async () => undefined,
    signedBranches: settings.auth.kind === 'app' ? signedBranches : undefined,
  };
}

const page = (kind: 'pulls' | 'issues', repo: string, number: number, rest = '') => ({
  target: repo,
  path: `${repoPath(repo)}/${kind}/${number}${rest}`,
  subject: `${repo}#${number}`,
});

const bodyEditor =
  (client: WriteClient, kind: 'pulls' | 'issues'): IssuePublisher['editBody'] =>
  async (repo, number, change) => {
    const at = page(kind, repo, number);
    const { body: before = '' } = await client.one(at, withBody);
    const body = change(before);
    if (body !== before) await client.write(repo, { ...at, method: 'PATCH', body: { body }, reply: numbered });
  };

const commenter =
  (client: WriteClient): IssuePublisher['comment'] =>
  (repo, number, text) =>
    postOnce(client, page('issues', repo, number, '/comments'), `${repoPath(repo)}/issues/comments`, text);

const reviewer =
  (client: WriteClient): PullRequestPublisher['review'] =>
  (repo, number, { commit, comments, ...text }) => {
    const list = { ...page('pulls', repo, number, '/reviews'), subject: `a review of ${repo}#${number}` };
    return postOnce(client, list, list.path, text, {
      commit_id: commit,
      event: 'COMMENT',
      comments: comments.map(({ path, line, startLine = line, body }) => ({
        ...{ path, line, body, side: 'RIGHT' },
        // GitHub refuses a range that starts on its last line.
        ...(startLine !== line && { start_line: startLine, start_side: 'RIGHT' }),
      })),
    });
  };

const pullRequests = (settings: GitHubSettings, client: WriteClient): Omit<PullRequestPublisher, 'review'> => ({
  editBody: bodyEditor(client, 'pulls'),
  comment: commenter(client),

  async open({ repo, branch, base, title, body, draft }) {
    try {
      const { number } = await client.write(repo, {
        method: 'POST',
        path: `${repoPath(repo)}/pulls`,
        subject: `a pull request from ${branch} into ${base} in ${repo}`,
        body: { head: branch, base, title, body, draft },
        reply: numbered,
      });
      return number;
    } catch (error) {
      if (!refusedWith(error, 422) || !/draft pull requests are not supported/i.test(error.message)) throw error;
      throw new Error(
        `${repo} does not allow draft pull requests on its GitHub plan, so none was opened. Open one from ${branch} by hand, or move to a plan with drafts.`,
      );
    }
  },

  async find(repo, branch) {
    const query = { head: `${ownerOf(repo)}:${branch}`, state: 'all', sort: 'created', direction: 'desc' };
    const read = { target: repo, path: `${repoPath(repo)}/pulls`, query, subject: `pull requests in ${repo}` };
    // GitHub lists everything when it cannot use the filter.
    const pulls = await client.one(read, z.array(pullSchema));
    return pulls.find(({ head, fromFork }) => head.ref === branch && !fromFork)?.number;
  },

  async readBack(repo, number) {
    const { html_url, head, base, state, draft } = await client.one(page('pulls', repo, number), pullSchema);
    return { number, url: html_url, head: head.sha, base: base.ref, state, draft };
  },

  async signature(repo, commit) {
    const path = `${repoPath(repo)}/git/commits/${encodeURIComponent(commit)}`;
    return (await client.one({ target: repo, path, subject: `commit ${commit} in ${repo}` }, signed)).verification;
  },

  setDraft: (repo, number, draft) => setDraft(settings, client, page('pulls', repo, number), draft),

  async assign(repo, number, assignee) {
    const set = (method: 'POST' | 'PATCH', rest: string, assignees: string[]) =>
      client.write(repo, { ...page('issues', repo, number, rest), method, body: { assignees }, reply: assigned });
    const logins =
      (await set('POST', '/assignees', [assignee]).catch(unlessMissing)) ??
      // Gitea can only replace the list.
      (await set('PATCH', '', [...(await client.one(page('issues', repo, number), assigned)), assignee]));
    return logins.some((name) => sameName(name, assignee));
  },
});

const issues = (client: WriteClient): IssuePublisher => ({
  editBody: bodyEditor(client, 'issues'),
  comment: commenter(client),

  async open({ repo, ...body }) {
    const call = { path: `${repoPath(repo)}/issues`, subject: `an issue in ${repo}`, body, reply: numbered };
    const { number } = await client
      .write(repo, { ...call, method: 'POST' })
      .catch(reword(410, `${repo} has issues switched off. Switch them on in its settings.`));
    return number;
  },

  // The list, since search lags behind writes.
  async find(repo, marker, since) {
    const query = { state: 'all', since: new Date(since).toISOString(), sort: 'created', direction: 'desc' };
    const read = { target: repo, path: `${repoPath(repo)}/issues`, query, subject: `issues in ${repo}` };
    const { items, more } = await client.list(read, z.array(issueSchema), ISSUES_SEARCHED);
    // The oldest, since a later one can only be a copy.
    const found = items.findLast((issue) => !issue.pull_request && issue.body?.includes(marker));
    if (!found && more) throw new Error(`${repo} has too many new issues to tell whether this one exists.`);
    return found?.number;
  },

  async readBack(repo, number) {
    const { html_url, title, body = '', state } = await client.one(page('issues', repo, number), issueSchema);
    return { number, url: html_url, title, body, state };
  },
});
