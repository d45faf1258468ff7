import { notAccessibleBy, type Routes, signedIn, visibleRepositories } from './access.ts';
import { permits } from './credentials.ts';
import { pullNodeId } from './pull-routes.ts';

const MUTATION =
  /^mutation\(\$(\w+): ID!\) \{ (convertPullRequestToDraft|markPullRequestReadyForReview)\(input: \{pullRequestId: \$\1\}\)/;

/** The two mutations that REST has no match for. GraphQL refuses with a status of 200. */
export function graphqlRoutes(routes: Routes, path: string): void {
  routes.post(path, async (c) => {
    const credential = signedIn(c);
    const refuse = (type: string, message: string) => c.json({ data: null, errors: [{ type, message }] });
    const { query = '', variables } = await c.req.json<{ query?: string; variables?: Record<string, string> }>();
    const [, variable = '', mutation] = MUTATION.exec(query) ?? [];
    if (!mutation) return refuse('UNSUPPORTED', 'The stand-in does not know this query.');

    const id = variables?.[variable];
    const { repository, pull } =
      visibleRepositories(c)
        .flatMap((one) => one.pullRequests.map((each) => ({ repository: one, pull: each })))
        .find((each) => pullNodeId(each.repository, each.pull) === id) ?? {};
    if (!repository || !pull) return refuse('NOT_FOUND', `Could not resolve to a node with the global id of '${id}'`);
    const allowed = ['contents', 'pull_requests'].every((scope) => permits(credential.permissions, scope, 'write'));
    if (!allowed || !credential.covers(repository)) return refuse('FORBIDDEN', notAccessibleBy(credential));
    if (pull.state === 'closed') return refuse('UNPROCESSABLE', 'Pull request is closed');
    const draft = mutation === 'convertPullRequestToDraft';
    if (draft && !repository.drafts) {
      return refuse('UNPROCESSABLE', 'Draft pull requests are not supported in this repository.');
    }
    if (pull.draft && !draft) repository.markReady(pull);
    pull.draft = draft;
    return c.json({ data: { [mutation]: { pullRequest: { isDraft: draft } } } });
  });
}
