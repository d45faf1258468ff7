import { z } from 'zod';
import type { Block } from '../../../ports/message.ts';
import type { HostedRepository } from '../../../ports/repository.ts';
import type { Seen } from '../../../ports/run.ts';
import { defineTool } from '../../agent/tool.ts';
import type { Extension } from '../../conversation/extension.ts';
import { bold, line } from '../../conversation/message.ts';
import { names } from '../../delegation/receipt/check-rows.ts';
import type { Catalog } from '../../reading/catalog.ts';
import { repo } from '../../reading/inputs.ts';
import { aside } from './card.ts';
import type { JobParts } from './parts.ts';
import { beginReview, reviewOffer, type UnderReview } from './review.ts';

const input = z.strictObject({ repo, number: z.int().min(1) });

/** Unlike an unattended review, this one could read everything that the requester may. */
function warnings({ name, webUrl }: HostedRepository, { files, urls }: Seen, catalog: Catalog): Block[] {
  const linked = urls
    .map((url) => URL.parse(url))
    .flatMap((url) => (url?.origin === new URL(webUrl).origin ? url.pathname.split('/').slice(1, 3).join('/') : []));
  const read = [...files.map(({ repository }) => repository.name), ...linked.filter((each) => catalog.lists(each))];
  const others = [...new Set(read.map((each) => each.toLowerCase()))].filter((each) => each !== name.toLowerCase());
  const care = line(
    bold('Take care:'),
    ' I wrote this after looking into ',
    ...names(others),
    `, which readers of ${name} may not be allowed to see.`,
  );
  return [...(others.length > 0 ? [care] : []), aside("Written with this conversation and the team's memory in view.")];
}

/** Lets someone ask in Slack for a review. The tool only notes which pull request the reply is about. */
export const reviewOnRequest =
  (parts: JobParts): Extension =>
  async ({ trigger }) => {
    const { subscriptions, catalogFor } = parts;
    const catalog = catalogFor(trigger);
    const isOn = subscriptions.all.some((each) => each.review && catalog.lists(each.repo));
    if (!isOn || trigger.origin !== 'slack' || trigger.authority !== 'propose') return {};

    let subject: UnderReview | undefined;
    const tool = defineTool({
      name: 'begin_review',
      description: 'Call first when asked to review a pull request. Your reply is then offered for posting on it.',
      input,
      async run(asked, signal) {
        const without = (why: string) => `${why}, so nothing can be posted. Give your review here, and say so.`;
        const name = catalog.nameOf(asked.repo);
        if (!subscriptions.of(name)?.review) return without(`beavers.toml does not switch review on for ${name}`);
        const begun = await beginReview(parts, trigger, asked, signal);
        if (!begun) return without(`${name}#${asked.number} is not an open pull request`);
        if (subject && subject.page.url !== begun.page.url)
          throw new Error('One reply can review one pull request. Tell the requester to ask for this one separately.');
        subject = begun;
        return begun.request;
      },
    });
    return {
      tools: [tool],
      offers: async (reply) =>
        subject ? [await reviewOffer(parts, subject, reply, warnings(subject.repository, reply.seen, catalog))] : [],
    };
  };
