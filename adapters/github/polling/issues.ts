import { z } from 'zod';
import * as github from '../events.ts';
import { type Sighting, type Sweep, sighted } from './sweep.ts';

const NEWEST_FIRST = { sort: 'created', direction: 'desc' };
const createdAt = (item: { created_at: number }) => item.created_at;

const issuePage = z.array(github.page.extend({ created_at: github.time, pull_request: z.object({}).nullish() }));
const commentPage = z.array(github.comment.extend({ created_at: github.time, html_url: z.string() }));

export async function issuesOpened(sweep: Sweep): Promise<Sighting[]> {
  const query = { state: 'all', ...NEWEST_FIRST };
  const issues = await sweep.read({ path: 'issues', what: 'issues', query, page: issuePage, relevantUntil: createdAt });
  return issues.flatMap((issue) =>
    issue.pull_request ? [] : sighted(issue.created_at, sweep.events.issueOpened(issue)),
  );
}

export async function commentsMade(sweep: Sweep): Promise<Sighting[]> {
  const list = { path: 'issues/comments', what: 'comments', query: NEWEST_FIRST, page: commentPage };
  return (await sweep.read({ ...list, relevantUntil: createdAt })).flatMap((comment) => {
    // Only its address tells a pull request's comment from an issue's.
    const number = /\/pull\/(\d+)#[^/]*$/.exec(comment.html_url)?.[1];
    return number ? sighted(comment.created_at, sweep.events.comment(Number(number), comment)) : [];
  });
}
