import { z } from 'zod';
import type { IssueSearch, IssueSummary, Listing } from '../../ports/forge-reader.ts';
import { refusedWith } from './failure.ts';
import type { GetClient } from './get-client.ts';
import { ownerOf, sameName } from './names.ts';
import { issueSchema, toSummary } from './shapes.ts';

/** GitHub allows 30 searches a minute, so an owner with more repositories than this is searched whole. */
const SEPARATE_SEARCHES = 3;
/** How many of an owner's results are sifted for the wanted repositories. */
const SIFTED_RESULTS = 300;
/** A quoted phrase is matched first, so that a qualifier inside one is left alone. */
const PHRASE_OR_PLACE = /("[^"]*")|(?<=^|[\s(])(?:repo|org|user|owner):(?:"[^"]*"|[^\s)]*)/gi;

const resultPage = z.object({
  incomplete_results: z.boolean().default(false),
  items: z.array(issueSchema),
});

interface Place {
  /** `owner` or `owner/name`. */
  target: string;
  qualifier: string;
}

/** One place to a query: GitHub's two search syntaxes disagree on whether several mean "any" or "all". */
function placesFor(repos: string[]): Place[] {
  return [...Map.groupBy(repos, (repo) => ownerOf(repo).toLowerCase())].flatMap(([owner, owned]) =>
    owned.length > SEPARATE_SEARCHES
      ? [{ target: owner, qualifier: `user:${owner}` }]
      : owned.map((repo) => ({ target: repo, qualifier: `repo:${repo}` })),
  );
}

export async function searchIssues(
  client: GetClient,
  search: IssueSearch,
  signal: AbortSignal,
): Promise<Listing<IssueSummary>> {
  const text = search.text.replace(PHRASE_OR_PLACE, '$1').trim();

  async function searchIn(place: Place, kind: IssueSearch['kind']): Promise<Listing<IssueSummary>[]> {
    const filters = [kind && (kind === 'issue' ? 'is:issue' : 'is:pr'), search.state && `is:${search.state}`];
    const wanted = place.target.includes('/') ? search.limit : SIFTED_RESULTS;
    const query = {
      q: [place.qualifier, ...filters, text].filter(Boolean).join(' '),
      sort: text ? undefined : 'created',
      per_page: Math.min(wanted, 100),
    };
    let incomplete = false;
    const page = resultPage.transform(({ items, incomplete_results }) => {
      incomplete ||= incomplete_results;
      return items.map(toSummary);
    });
    try {
      const read = { target: place.target, path: '/search/issues', query, subject: 'the search', signal };
      const { items, more } = await client.list(read, page, wanted);
      const inside = items.filter((item) => search.repos.some((repo) => sameName(repo, item.repo)));
      return [{ items: inside, more: more || incomplete }];
    } catch (error) {
      // Some tokens may search only one kind at a time.
      if (kind || !refusedWith(error, 422) || !error.message.includes('is:issue')) throw error;
      return (await Promise.all([searchIn(place, 'issue'), searchIn(place, 'pull_request')])).flat();
    }
  }

  const listings = (await Promise.all(placesFor(search.repos).map((place) => searchIn(place, search.kind)))).flat();
  const ranked = listings
    .flatMap(({ items }) => items.map((item, rank) => ({ item, rank: text ? rank : 0 })))
    .sort((one, other) => one.rank - other.rank || other.item.createdAt.localeCompare(one.item.createdAt));
  const items = [...new Map(ranked.map(({ item }) => [item.url, item])).values()];
  return {
    items: items.slice(0, search.limit),
    more: items.length > search.limit || listings.some(({ more }) => more),
  };
}
