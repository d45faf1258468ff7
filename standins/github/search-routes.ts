import { type Routes, visibleRepositories } from './access.ts';
import { isPullRequest, issueJson } from './issue-routes.ts';
import type { Issue } from './records.ts';
import { invalid, paged, refusal } from './replies.ts';
import { type Repository, sameName } from './repository.ts';

const PLACE = /^(repo|org|user):(.+)$/;
const QUALIFIER = /^(is|state|label|author):(.+)$/;

function traits(issue: Issue): string[] {
  const kinds = isPullRequest(issue)
    ? ['pr', 'pull-request', issue.merged ? 'merged' : 'unmerged', ...(issue.draft ? ['draft'] : [])]
    : ['issue'];
  return [
    ...[...kinds, issue.state].map((kind) => `is:${kind}`),
    ...issue.labels.map((label) => `label:${label}`),
    `state:${issue.state}`,
    `author:${issue.author}`,
  ];
}

function isAt(repository: Repository, place: string): boolean {
  const [, key, name = ''] = PLACE.exec(place) ?? [];
  return sameName(name, key === 'repo' ? repository.name : repository.owner);
}

/** Any one place will do, and every other term must match. With no place, all of GitHub is searched. */
function matches(terms: string[], repository: Repository, issue: Issue): boolean {
  const places = terms.filter((term) => PLACE.test(term));
  if (places.length > 0 && !places.some((place) => isAt(repository, place))) return false;
  const text = [issue.title, issue.body, ...issue.comments.map((comment) => comment.body)].join('\n').toLowerCase();
  return terms
    .filter((term) => !PLACE.test(term))
    .every((term) =>
      QUALIFIER.test(term) ? traits(issue).some((trait) => sameName(trait, term)) : text.includes(term.toLowerCase()),
    );
}

const termsOf = (query: string) => (query.match(/(?:"[^"]*"|\S)+/g) ?? []).map((term) => term.replaceAll('"', ''));

export function searchRoutes(routes: Routes): void {
  routes.get('/search/issues', (c) => {
    const query = c.req.query('q') ?? '';
    const terms = termsOf(query);
    const repositories = visibleRepositories(c);
    if (terms.length === 0) throw invalid({ field: 'q', code: 'missing' });
    const words = terms.filter((term) => !PLACE.test(term) && !QUALIFIER.test(term));
    if (words.join(' ').length > 256) throw invalid({ message: 'The search is longer than 256 characters.' });
    if (terms.some((term) => PLACE.test(term) && !repositories.some((repository) => isAt(repository, term)))) {
      throw invalid({ message: 'The listed users and repositories cannot be searched.' });
    }
    if (c.var.credential?.kind === 'fine-grained' && !terms.some((term) => /^is:(issue|pr|pull-request)$/.test(term))) {
      throw refusal(422, "Query must include 'is:issue' or 'is:pull-request'");
    }

    // OR binds loosest, so it escapes a `repo:` on its other side.
    const alternatives = query.split(' OR ').map(termsOf);
    const hits = repositories
      .flatMap((repository) =>
        [...repository.issues, ...repository.pullRequests]
          .filter((issue) => alternatives.some((alternative) => matches(alternative, repository, issue)))
          .map((issue) => issueJson(c, repository, issue)),
      )
      .sort((one, other) => other.created_at.localeCompare(one.created_at));
    return c.json({ total_count: hits.length, incomplete_results: false, items: paged(c, hits.slice(0, 1000)) });
  });
}
