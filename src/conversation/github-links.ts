import { unescape as percentDecoded } from 'node:querystring';
import type { Reading } from '../reading/reading.ts';
import { clip, counted, messageOf } from '../text.ts';
import { callFor } from './github-calls.ts';

const LINK =
  /https?:\/\/[\w.:-]+\/[\w-]+\/[\w.-]+\/(?:(?:blob|tree|commit|compare)\/|(?:pull|issues|actions\/runs)\/(?=\d))[^\s<>"'`|]*[^\s<>"'`|).,;:!?*]/g;
const MAX_LINKS = 8;
const LINK_CHARACTERS = 400;

const hostOf = ({ host }: URL) => host.replace(/^www\./, '');

async function explain(url: URL, reading: Reading): Promise<string> {
  const [, owner, name, kind = '', ...rest] = url.pathname.replace(/\/+$/, '').split('/');
  // This rejects before any request when the catalog lacks the name.
  const repository = await reading.hosted(`${owner}/${name}`);
  if (hostOf(new URL(repository.webUrl)) !== hostOf(url)) throw new Error(`${repository.name} is on another host.`);
  return callFor({ repository, kind, rest: percentDecoded(rest.join('/')), hash: url.hash }, reading);
}

/** A line for each GitHub link in `texts`, of which the first matter most, saying how to read it. */
export async function linkNotes(texts: string[], reading: Reading): Promise<string[]> {
  const links = [...new Set(texts.flatMap((text) => text.match(LINK) ?? []))].filter(
    (link) => link.length <= LINK_CHARACTERS && URL.canParse(link),
  );
  const notes = await Promise.all(
    links.slice(0, MAX_LINKS).map(async (link) => {
      const how = await explain(new URL(link), reading).catch(
        (error) => `cannot be read: ${clip(messageOf(error).split('. ', 1).join(''), 200)}`,
      );
      return `${link} → ${how}`;
    }),
  );
  return links.length > MAX_LINKS ? [...notes, `[and ${counted(links.length - MAX_LINKS, 'other link')}]`] : notes;
}
