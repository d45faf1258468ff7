import { z } from 'zod';
import type { Read } from './get-client.ts';
import { optionalText } from './shapes.ts';
import type { WriteClient } from './write-client.ts';

const POSTS_SEARCHED = 3000;
const post = z.object({ id: z.number(), html_url: z.string(), body: optionalText, state: optionalText });

/** Adds to a list of comments or reviews, unless the marker is there. A post is read back at `itemsPath` plus its id. */
export async function postOnce(
  client: WriteClient,
  list: Read,
  itemsPath: string,
  { body, marker }: { body: string; marker: string },
  fields: object = {},
): Promise<string> {
  const { items, more } = await client.list(list, z.array(post), POSTS_SEARCHED);
  // Only its author can see a pending review.
  const earlier = items.find((item) => item.state !== 'PENDING' && item.body?.includes(marker));
  if (earlier) return earlier.html_url;
  if (more) throw new Error(`There are too many posts to tell whether this one exists (${list.subject}).`);

  const marked = body.includes(marker) ? body : `${body}\n\n${marker}`;
  const call = { ...list, body: { ...fields, body: marked }, reply: post };
  const { id } = await client.write(list.target, { ...call, method: 'POST' });
  return (await client.one({ ...list, path: `${itemsPath}/${id}` }, post)).html_url;
}
