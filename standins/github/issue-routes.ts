import type { Context } from 'hono';
import { authorized, type Env, type Routes } from './access.ts';
import type { Comment, Issue, PullRequest } from './records.ts';
import { found, originOf, paged } from './replies.ts';
import type { Repository } from './repository.ts';

export const isPullRequest = (issue: Issue): issue is PullRequest => 'branch' in issue;

export const issueUrl = (repository: Repository, issue: Issue) =>
  `${repository.webUrl}/${isPullRequest(issue) ? 'pull' : 'issues'}/${issue.number}`;

export const issueJson = (c: Context<Env>, repository: Repository, issue: Issue) => ({
  number: issue.number,
  title: issue.title,
  body: issue.body || null,
  state: issue.state,
  user: { login: issue.author },
  labels: issue.labels.map((name) => ({ name })),
  comments: issue.comments.length,
  created_at: issue.createdAt,
  html_url: issueUrl(repository, issue),
  repository_url: `${originOf(c)}/repos/${repository.name}`,
  ...(isPullRequest(issue) && {
    draft: issue.draft,
    pull_request: { merged_at: issue.merged ? issue.createdAt : null },
  }),
});

export const commentJson = (comment: Comment, urlBeforeId: string) => ({
  id: comment.id,
  user: { login: comment.author },
  body: comment.body,
  created_at: comment.createdAt,
  html_url: `${urlBeforeId}${comment.id}`,
});

/** Pull requests are issues too, under a permission of their own. */
function routedIssue(c: Context<Env>) {
  const { issues, pullRequests } = authorized(c, 'metadata');
  const issue = found([...issues, ...pullRequests].find(({ number }) => number === Number(c.req.param('number'))));
  return { issue, repository: authorized(c, isPullRequest(issue) ? 'pull_requests' : 'issues') };
}

export function issueRoutes(routes: Routes): void {
  routes.get('/repos/:owner/:repo/issues/:number', (c) => {
    const { repository, issue } = routedIssue(c);
    return c.json(issueJson(c, repository, issue));
  });

  routes.get('/repos/:owner/:repo/issues/:number/comments', (c) => {
    const { repository, issue } = routedIssue(c);
    const url = `${issueUrl(repository, issue)}#issuecomment-`;
    return c.json(paged(c, issue.comments).map((comment) => commentJson(comment, url)));
  });
}
