import type { Publication, PullRequestLog } from '../../ports/pull-request-log.ts';
import { threadOf } from './run-store.ts';
import type { Database } from './schema.ts';

const keyOf = (repo: string, number: number) => `${repo.toLowerCase()}#${number}`;

export function sqlPullRequestLog(db: Database): PullRequestLog {
  const all = db.selectFrom('publications').select('publication').orderBy('id', 'desc');
  const read = async (query: typeof all): Promise<Publication[]> =>
    (await query.execute()).map((row) => JSON.parse(row.publication));
  const ofPullRequest = (repo: string, number: number) => read(all.where('pull_request', '=', keyOf(repo, number)));

  return {
    async record(publication) {
      const { trigger, repo, number, commit } = publication;
      const row = { thread: threadOf(trigger), pull_request: keyOf(repo, number), head: commit, watched: 1 };
      await db
        .insertInto('publications')
        .values({ ...row, publication: JSON.stringify(publication) })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
      await db
        .updateTable('publications')
        .set({ watched: 0 })
        .where('pull_request', '=', row.pull_request)
        .where('head', '!=', commit)
        .execute();
    },
    inThread: (trigger) => read(all.where('thread', '=', threadOf(trigger))),
    ofPullRequest,
    ofCommit: async (repo, commit) =>
      (await read(all.where('head', '=', commit))).filter((each) => each.repo.toLowerCase() === repo.toLowerCase()),
    isOwn: async (repo, number) => (await ofPullRequest(repo, number)).some(({ own }) => own),
    watched: () => read(all.where('watched', '=', 1)),
    async stopWatching(publication) {
      const { repo, number, commit } = publication;
      await db
        .updateTable('publications')
        .set({ watched: 0, publication: JSON.stringify(publication) })
        .where('pull_request', '=', keyOf(repo, number))
        .where('head', '=', commit)
        .execute();
    },
  };
}
