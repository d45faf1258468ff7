import { z } from 'zod';
import type { IssueSummary, Post, PullRequestFacts } from '../../ports/forge-reader.ts';

/** A deleted account leaves no user behind. */
export const login = z
  .object({ login: z.string() })
  .nullish()
  .transform((user) => user?.login ?? 'ghost');

export const optionalText = z
  .string()
  .nullish()
  .transform((text) => text || undefined);

export const postSchema = z.object({ user: login, body: optionalText, created_at: z.string(), html_url: z.string() });

export const toPost = (json: z.infer<typeof postSchema>): Post => ({
  author: json.user,
  createdAt: json.created_at,
  url: json.html_url,
});

export const issueSchema = postSchema.extend({
  number: z.number(),
  title: z.string(),
  state: z.enum(['open', 'closed']),
  draft: z.boolean().nullish(),
  labels: z.array(z.object({ name: z.string() })).default([]),
  pull_request: z.object({ merged_at: optionalText }).nullish(),
});

export const toSummary = (json: z.infer<typeof issueSchema>): IssueSummary => ({
  ...toPost(json),
  // The address ends in owner/name/issues/N or owner/name/pull/N.
  repo: json.html_url.split('/').slice(-4, -2).join('/'),
  number: json.number,
  kind: json.pull_request ? 'pull_request' : 'issue',
  state: json.pull_request?.merged_at ? 'merged' : json.state,
  draft: json.draft ?? false,
  title: json.title,
  labels: json.labels.map((label) => label.name),
});

/** Null once a fork is deleted. */
const home = z.object({ full_name: z.string() }).nullish();

export const pullSchema = z
  .object({
    number: z.number(),
    html_url: z.string(),
    state: z.enum(['open', 'closed']),
    merged_at: optionalText,
    draft: z.boolean().default(false),
    user: login,
    head: z.object({ ref: z.string(), sha: z.string(), repo: home }),
    base: z.object({ ref: z.string(), repo: home }),
    changed_files: z.number().optional(),
  })
  .transform((json) => ({
    ...json,
    state: json.merged_at ? ('merged' as const) : json.state,
    fromFork: json.head.repo?.full_name !== json.base.repo?.full_name,
  }));

export function toFacts(pull: z.infer<typeof pullSchema>): PullRequestFacts {
  const { number, html_url: url, user: author, state, draft, base, head, fromFork } = pull;
  return { number, url, author, state, draft, base: base.ref, branch: head.ref, head: head.sha, fromFork };
}
