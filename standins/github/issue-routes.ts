import type { Context } from 'hono';
import { z } from 'zod';
import { authorized, type Env, type Routes, signedIn } from './access.ts';
import type { Level } from './credentials.ts';
import type { Comment, Issue, PullRequest } from './records.ts';
import { found, invalid, notFound, originOf, paged, refusal } from './replies.ts';
import type { Repository } from './repository.ts';

export const isPullRequest = (issue: Issue): issue is PullRequest => 'branch' in issue;

export const issueUrl = (repository: Repository, issue: Issue) =>
  `${repository.webUrl}/${isPullRequest(issue) ? 'pull' : 'issues'}/${issue.number}`;

export const userJson = (login: string) => ({ login, type: login.endsWith('[bot]') ? 'Bot' : 'User' });

export const issueJson = (c: Context<Env>, repository: Repository, issue: Issue) => ({
  number: issue.number,
  title: issue.title,
  body: issue.body || null,
  state: issue.state,
  user: userJson(issue.author),
  labels: issue.labels.map((name) => ({ name })),
  assignees: issue.assignees.map((login) => ({ login })),
  comments: issue.comments.length,
  created_at: issue.createdAt,
  updated_at: issue.updatedAt,
  html_url: issueUrl(repository, issue),
  repository_url: `${originOf(c)}/repos/${repository.name}`,
  ...(isPullRequest(issue) && {
    draft: issue.draft,
    pull_request: { merged_at: issue.merged ? issue.createdAt : null },
  }),
});

export const commentJson = (comment: Comment, urlBeforeId: string) => ({
  id: comment.id,
  user: userJson(comment.author),
  body: comment.body,
  created_at: comment.createdAt,
  html_url: `${urlBeforeId}${comment.id}`,
});

/** Pull requests are issues too, under a permission of their own. */
function routedIssue(c: Context<Env>, level: Level = 'read') {
  const { issues, pullRequests } = authorized(c, 'metadata');
  const issue = found([...issues, ...pullRequests].find(({ number }) => number === Number(c.req.param('number'))));
  return { issue, repository: authorized(c, isPullRequest(issue) ? 'pull_requests' : 'issues', level) };
}

const authorizedForEither = (c: Context<Env>) =>
  authorized(c, c.var.credential?.permissions.issues ? 'issues' : 'pull_requests');

const newIssue = z.object({ title: z.string().min(1).max(256), body: z.string().default('') });

export function checkedBody(body: string): string {
  if ([...body].length > 65_536) throw invalid({ message: 'body is too long (maximum is 65536 characters)' });
  return body;
}

const allComments = (repository: Repository) =>
  [...repository.issues, ...repository.pullRequests].flatMap((issue) =>
    issue.comments.map((comment) => ({
      issue,
      json: commentJson(comment, `${issueUrl(repository, issue)}#issuecomment-`),
    })),
  );

export const reviewerJson = (reviewer: string) =>
  reviewer.includes('/')
    ? { requested_team: { slug: reviewer.split('/')[1] } }
    : { requested_reviewer: userJson(reviewer) };

/** Lists of the whole repository. They come first, or their names would be taken for numbers. */
function repositoryWideRoutes(routes: Routes): void {
  routes.get('/repos/:owner/:repo/issues/comments', (c) => {
    const comments = allComments(authorizedForEither(c)).map(({ json }) => json);
    comments.sort((a, b) => a.created_at.localeCompare(b.created_at));
    return c.json(paged(c, c.req.query('sort') && c.req.query('direction') === 'desc' ? comments.reverse() : comments));
  });

  routes.get('/repos/:owner/:repo/issues/comments/:id', (c) => {
    const { issue, json } = found(
      allComments(authorizedForEither(c)).find(({ json }) => json.id === Number(c.req.param('id'))),
    );
    authorized(c, isPullRequest(issue) ? 'pull_requests' : 'issues');
    return c.json(json);
  });

  routes.get('/repos/:owner/:repo/issues/events', (c) => {
    const repository = authorized(c, 'issues');
    const events = paged(c, repository.issueEvents.toReversed()).map(
      ({ id, event, author, createdAt, issue, reviewer }) => ({
        ...{ id, event, actor: userJson(author), created_at: createdAt, issue: issueJson(c, repository, issue) },
        ...(reviewer && reviewerJson(reviewer)),
      }),
    );
    return c.json(events);
  });

  routes.get('/repos/:owner/:repo/labels', (c) =>
    c.json(paged(c, authorizedForEither(c).labels).map((name) => ({ name }))),
  );
}

export function issueRoutes(routes: Routes): void {
  repositoryWideRoutes(routes);

  routes.post('/repos/:owner/:repo/issues', async (c) => {
    const repository = authorized(c, 'issues', 'write');
    if (!repository.hasIssues) throw refusal(410, 'Issues are disabled for this repo');
    const { data } = newIssue.safeParse(await c.req.json().catch(() => ({})));
    if (!data) throw invalid({ field: 'title', code: 'missing_field' });
    const issue = repository.addIssue({ ...data, body: checkedBody(data.body), author: signedIn(c).login });
    return c.json(issueJson(c, repository, issue), 201);
  });

  routes.get('/repos/:owner/:repo/issues', (c) => {
    const repository = authorized(c, 'issues');
    const { state = 'open', since = '' } = c.req.query();
    const issues = [...repository.issues, ...repository.pullRequests]
      .filter((issue) => (state === 'all' || issue.state === state) && issue.createdAt >= since)
      .sort((a, b) => b.number - a.number);
    return c.json(paged(c, issues).map((issue) => issueJson(c, repository, issue)));
  });

  routes.patch('/repos/:owner/:repo/:kind{issues|pulls}/:number', async (c) => {
    const { repository, issue } = routedIssue(c, 'write');
    if (c.req.param('kind') === 'pulls' && !isPullRequest(issue)) throw notFound();
    issue.body = checkedBody((await c.req.json<{ body?: string }>()).body ?? issue.body);
    return c.json(issueJson(c, repository, issue));
  });

  routes.get('/repos/:owner/:repo/issues/:number', (c) => {
    const { repository, issue } = routedIssue(c);
    return c.json(issueJson(c, repository, issue));
  });

  routes.post('/repos/:owner/:repo/issues/:number/assignees', async (c) => {
    const { repository, issue } = routedIssue(c, 'write');
    const { assignees = [] } = await c.req.json<{ assignees?: string[] }>();
    // Someone who cannot be assigned is passed over in silence.
    const known = assignees.flatMap((login) => (repository.roleOf(login) && c.var.accounts.find(login)?.login) || []);
    issue.assignees = [...new Set([...issue.assignees, ...known])].slice(0, 10);
    return c.json(issueJson(c, repository, issue), 201);
  });

  routes.post('/repos/:owner/:repo/issues/:number/comments', async (c) => {
    const { repository, issue } = routedIssue(c, 'write');
    const { body } = await c.req.json<{ body?: string }>();
    if (!body) throw invalid({ field: 'body', code: 'missing_field' });
    const comment = repository.addComment(issue, { body: checkedBody(body), author: signedIn(c).login });
    return c.json(commentJson(comment, `${issueUrl(repository, issue)}#issuecomment-`), 201);
  });

  routes.get('/repos/:owner/:repo/issues/:number/comments', (c) => {
    const { repository, issue } = routedIssue(c);
    const url = `${issueUrl(repository, issue)}#issuecomment-`;
    return c.json(paged(c, issue.comments).map((comment) => commentJson(comment, url)));
  });
}
