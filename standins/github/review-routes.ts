import { z } from 'zod';
import { type Routes, signedIn } from './access.ts';
import { changedFiles, commitAt } from './git.ts';
import { checkedBody, commentJson } from './issue-routes.ts';
import { routedPull } from './pull-routes.ts';
import type { Review } from './records.ts';
import { found, paged, refusal } from './replies.ts';

const STATES = { APPROVE: 'APPROVED', REQUEST_CHANGES: 'CHANGES_REQUESTED', COMMENT: 'COMMENTED' } as const;

const newComment = z.object({
  path: z.string(),
  body: z.string().min(1),
  line: z.int(),
  start_line: z.int().optional(),
  side: z.literal('RIGHT').optional(),
});
const newReview = z.object({
  commit_id: z.string().optional(),
  body: z.string().default(''),
  event: z.enum(['APPROVE', 'REQUEST_CHANGES', 'COMMENT']).optional(),
  comments: z.array(newComment).default([]),
});

const unprocessable = (reason: string) => refusal(422, 'Unprocessable Entity', { errors: [reason] });

/** For each line of the new file that the patch shows, the hunk that shows it. */
function hunksByLine(patch = ''): Map<number, string> {
  const hunks = new Map<number, string>();
  let [hunk, line] = ['', 0];
  for (const text of patch.split('\n')) {
    if (text.startsWith('@@')) [hunk, line] = [text, Number.parseInt(text.slice(text.indexOf('+')), 10)];
    else if (/^[ +]/.test(text)) hunks.set(line++, hunk);
  }
  return hunks;
}

function checkPlace(files: Awaited<ReturnType<typeof changedFiles>>, comment: z.infer<typeof newComment>): void {
  const { path, line, start_line: start } = comment;
  const file = files.find(({ filename }) => filename === path);
  if (!file) throw unprocessable('Path could not be resolved');
  const hunks = hunksByLine(file.patch);
  if (!hunks.has(line)) throw unprocessable('Line could not be resolved');
  if (start === undefined) return;
  if (start >= line) throw unprocessable('Pull request review thread start line must precede the end line.');
  if (hunks.get(start) !== hunks.get(line)) {
    throw unprocessable('Pull request review thread start line must be part of the same hunk as the line.');
  }
}

function reviewJson(review: Review, pullUrl: string) {
  const { created_at, ...json } = commentJson(review, `${pullUrl}#pullrequestreview-`);
  return { ...json, state: review.state, ...(review.state !== 'PENDING' && { submitted_at: created_at }) };
}

export function reviewRoutes(routes: Routes): void {
  routes.post('/repos/:owner/:repo/pulls/:number/reviews', async (c) => {
    const { repository, pull, url } = routedPull(c, 'write');
    const { data, error } = newReview.safeParse(await c.req.json().catch(() => undefined));
    if (!data) throw unprocessable(z.prettifyError(error));
    const commit = await commitAt(repository.gitDir, data.commit_id ?? (await repository.headOf(pull)));
    if (!commit) throw unprocessable('The commitOID is not part of the pull request');
    const files = await changedFiles(repository.gitDir, `refs/heads/${pull.base}`, commit);
    for (const comment of data.comments) checkPlace(files, comment);
    for (const { body } of [data, ...data.comments]) checkedBody(body);

    const author = signedIn(c).login;
    const review = repository.addReview(pull, {
      author,
      body: data.body,
      state: data.event ? STATES[data.event] : 'PENDING',
    });
    for (const { path, line, start_line: startLine, body } of data.comments) {
      repository.addInlineComment(pull, { author, path, line, startLine, body, review: review.id });
    }
    return c.json(reviewJson(review, url));
  });

  routes.get('/repos/:owner/:repo/pulls/:number/reviews', (c) => {
    const { pull, url } = routedPull(c);
    return c.json(paged(c, pull.reviews).map((review) => reviewJson(review, url)));
  });

  routes.get('/repos/:owner/:repo/pulls/:number/reviews/:id', (c) => {
    const { pull, url } = routedPull(c);
    return c.json(reviewJson(found(pull.reviews.find(({ id }) => id === Number(c.req.param('id')))), url));
  });

  routes.get('/repos/:owner/:repo/pulls/:number/comments', (c) => {
    const { pull, url } = routedPull(c);
    const newestFirst = c.req.query('sort') && c.req.query('direction') === 'desc';
    const comments = paged(c, newestFirst ? pull.inlineComments.toReversed() : pull.inlineComments).map((comment) => ({
      ...commentJson(comment, `${url}#discussion_r`),
      pull_request_review_id: comment.review,
      path: comment.path,
      start_line: comment.startLine ?? null,
      line: comment.outdated ? null : comment.line,
      original_line: comment.line,
    }));
    return c.json(comments);
  });
}
