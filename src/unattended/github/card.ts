import { randomBytes } from 'node:crypto';
import type { Issue } from '../../../ports/forge-reader.ts';
import type { ForgeDeed } from '../../../ports/forge-task.ts';
import type { Block, Span } from '../../../ports/message.ts';
import type { Offer } from '../../../ports/offer.ts';
import type { HostedRepository } from '../../../ports/repository.ts';
import { code, line, person } from '../../conversation/message.ts';
import { toMarkdown } from '../../delegation/publishing/markdown.ts';
import { markerOf } from '../../delegation/publishing/page-text.ts';
import { shortLine } from '../../reading/forge-text.ts';
import type { DeedHandlers } from '../../runs/offers.ts';
import type { Redactor } from '../../secrets/redactor.ts';
import { sanitise } from '../../secrets/sanitise.ts';
import { permanent } from '../duty.ts';
import type { GitHubJobParts } from './parts.ts';

/** The card's own words, which are not posted. */
export const aside = (text: string): Block => line({ text, italic: true });

/**
 * Does now what would otherwise be done on the way to Slack alone, so that the card and the post are one text. A link
 * that leaves the repository may have come from a stranger, and becomes plain.
 */
export function fitToPost(blocks: Block[], { webUrl }: HostedRepository, redactor: Redactor): Promise<Block[]> {
  const staysHere = (url: string) => URL.parse(url)?.href.toLowerCase().startsWith(`${webUrl.toLowerCase()}/`);
  const checked = (span: Span): Span => {
    const text = sanitise(span.text);
    return span.url && !staysHere(span.url) ? code(text) : { ...span, text };
  };
  return Promise.all(
    blocks.map(async (block): Promise<Block> => {
      if (block.kind === 'code') return { ...block, text: await redactor.redact(sanitise(block.text)) };
      const spans = block.spans.map(checked);
      const text = spans.map((span) => span.text).join('');
      const redacted = await redactor.redact(text);
      return { ...block, spans: redacted === text ? spans : [{ text: redacted }] };
    }),
  );
}

interface Posting {
  repository: HostedRepository;
  page: Issue;
  /** Shown above the text. */
  notes: Block[];
  /** From `fitToPost`, as are the comments. */
  body: Block[];
  review?: { commit: string; comments: { path: string; startLine: number; line: number; blocks: Block[] }[] };
}

/** The card and the deed are made from the same blocks. */
export function postOffer({ repository, page, notes, body, review }: Posting): Offer {
  const { number, url, title, author } = page;
  const comments = review?.comments ?? [];
  const deed: ForgeDeed = {
    ...{ is: 'post', repo: repository.name, number, body: toMarkdown(body) },
    marker: markerOf({ digest: randomBytes(12).toString('hex') }),
    review: review && {
      commit: review.commit,
      comments: comments.map(({ blocks, ...place }) => ({ ...place, body: toMarkdown(blocks) })),
    },
  };
  const blocks = [
    line({ text: `${repository.name}#${number}`, url }, ` by ${author}: `, code(shortLine(title))),
    ...notes,
    aside(`To be posted${repository.private ? '' : ' in public'}, in exactly these words:`),
    ...body,
    ...(comments.length > 0 ? [aside('And on the diff, each at the lines that it cites:')] : []),
    ...comments.flatMap((comment) => comment.blocks),
  ];
  return { deed, accept: 'Post to GitHub', card: { title: review ? 'Pull request review' : 'Issue triage', blocks } };
}

export const postDeeds = (parts: GitHubJobParts): DeedHandlers<ForgeDeed> => ({
  post: {
    obstacle: ({ repo }, _, actor) => parts.delegation.approvals.obstacleToPosting(actor, repo),

    async perform(deed, { trigger }, { by }) {
      const { hosted } = parts.delegation;
      if (!hosted || !parts.catalogFor(trigger).lists(deed.repo))
        throw permanent(`${deed.repo} is no longer a repository that I may use from here.`);
      const posted = await hosted.post(deed);
      if (posted.is !== 'posted') return line(`Not posted: #${deed.number} has been ${posted.is} since.`);
      const outdated = posted.outdated ? ' The pull request has newer commits, which this review does not cover.' : '';
      return line({ text: 'Posted to GitHub', url: posted.url }, ', approved by ', person(by), `.${outdated}`);
    },
  },
});
