import { z } from 'zod';
import type { ForgeReader, InlineComment } from '../../ports/forge-reader.ts';
import { unlessMissing } from './failure.ts';
import type { GetClient } from './get-client.ts';
import { readIn } from './names.ts';
import { optionalText, postSchema, toPost } from './shapes.ts';

const INLINE_COMMENTS_SEARCHED = 3000;

export const reviewSchema = postSchema
  .omit({ created_at: true })
  .extend({ state: z.string(), submitted_at: optionalText })
  .transform((json) => ({
    ...toPost({ ...json, created_at: json.submitted_at ?? '' }),
    body: json.body ?? '',
    verdict: json.state.toLowerCase().replace('_', ' '),
  }));

const optionalNumber = z.number().nullish();

export const inlineSchema = postSchema
  .extend({
    path: z.string(),
    line: optionalNumber,
    original_line: optionalNumber,
    subject_type: optionalText,
    pull_request_review_id: optionalNumber,
  })
  .transform((json) => {
    // `line` is gone once a later commit has changed the code.
    const line = json.subject_type === 'file' ? undefined : (json.line ?? json.original_line ?? undefined);
    const place = { path: json.path, line, outdated: line !== undefined && !json.line };
    const comment: InlineComment = { ...toPost(json), ...place, body: json.body ?? '' };
    return { comment, review: json.pull_request_review_id };
  });

export const reviewReader =
  (client: GetClient): ForgeReader['review'] =>
  async (repo, number, id, signal) => {
    const at = (path: string) => ({ ...readIn(repo, `pulls/${number}/${path}`, `reviews of #${number}`), signal });
    const review = await client.one(at(`reviews/${id}`), reviewSchema).catch(unlessMissing);
    if (!review || review.verdict === 'pending') return undefined;
    // The review's own list of comments gives positions in the diff, not lines.
    const newestFirst = { ...at('comments'), query: { sort: 'created', direction: 'desc' } };
    const { items } = await client.list(newestFirst, z.array(inlineSchema), INLINE_COMMENTS_SEARCHED);
    return { ...review, comments: items.flatMap((item) => (item.review === id ? [item.comment] : [])).reverse() };
  };
