import { z } from 'zod';
import type { Issue, Listing, PullRequestFacts, Remark } from '../../ports/forge-reader.ts';
import { fileSchema } from './changed-files.ts';
import { unlessMissing } from './failure.ts';
import type { GetClient } from './get-client.ts';
import { repoPath, sameName } from './names.ts';
import { inlineSchema, reviewSchema } from './reviews.ts';
import { issueSchema, postSchema, pullSchema, toFacts, toPost, toSummary } from './shapes.ts';

/** Of each kind: comments, reviews and inline comments. */
const MOST_REMARKS = 1000;
const MOST_FILES = 100;

const toRemark = (json: z.infer<typeof postSchema>): Remark => ({ ...toPost(json), body: json.body ?? '' });

const commentPage = z.array(postSchema.transform(toRemark));

const inlinePage = z.array(
  inlineSchema.transform(({ comment: { path, line, outdated, ...remark } }): Remark => {
    const place = line ? `${path}:${line}${outdated ? ' (outdated)' : ''}` : path;
    return { ...remark, place };
  }),
);

const reviewPage = z.array(reviewSchema);
const filePage = z.array(fileSchema.transform(({ ranges: _, ...file }) => file));

/** A pending review is unsent, and every inline comment comes wrapped in an empty review. */
const saysSomething = ({ verdict, body }: Remark) => verdict !== 'pending' && (verdict !== 'commented' || body !== '');

const inTimeOrder = (...listings: Listing<Remark>[]): Listing<Remark> => ({
  items: listings
    .flatMap(({ items }) => items)
    .filter(saysSomething)
    .sort((one, other) => one.createdAt.localeCompare(other.createdAt)),
  more: listings.some(({ more }) => more),
});

export async function readPullRequest(
  client: GetClient,
  repo: string,
  number: number,
): Promise<PullRequestFacts | undefined> {
  const read = { target: repo, path: `${repoPath(repo)}/pulls/${number}`, subject: `${repo}#${number}` };
  const pull = await client.one(read, pullSchema).catch(unlessMissing);
  return pull && toFacts(pull);
}

export async function readIssue(client: GetClient, repo: string, number: number, signal: AbortSignal): Promise<Issue> {
  const at = (kind: 'issues' | 'pulls', rest = '') => ({
    target: repo,
    path: `${repoPath(repo)}/${kind}/${number}${rest}`,
    subject: `${repo}#${number}`,
    signal,
  });
  const [json, comments] = await Promise.all([
    client.one(at('issues'), issueSchema),
    client.list(at('issues', '/comments'), commentPage, MOST_REMARKS),
  ]);
  const issue = { ...toSummary(json), body: json.body ?? '', remarks: comments };
  // A transferred issue redirects to its new repository, which nobody asked to read.
  if (!sameName(issue.repo, repo)) {
    throw new Error(`${repo}#${number} has moved to another repository. Search for it there.`);
  }
  if (!json.pull_request) return issue;

  const [pull, reviews, inline, files] = await Promise.all([
    client.one(at('pulls'), pullSchema),
    client.list(at('pulls', '/reviews'), reviewPage, MOST_REMARKS),
    client.list(at('pulls', '/comments'), inlinePage, MOST_REMARKS),
    client.list(at('pulls', '/files'), filePage, MOST_FILES),
  ]);
  return {
    ...issue,
    state: pull.state,
    draft: pull.draft,
    remarks: inTimeOrder(comments, reviews, inline),
    change: {
      base: pull.base.ref,
      branch: pull.head.ref,
      commit: pull.head.sha,
      fileCount: pull.changed_files ?? files.items.length,
      files: files.items,
    },
  };
}
