import { gitIn } from '../../standins/sample-repository.ts';
import { toolResults } from '../support/beavers.ts';
import { memoryGit } from '../support/memory.ts';

const rowsOf = (text: string) => text.split('\n').filter(Boolean);

// Not the maintainer, whose token Beavers holds.
const STRANGERS = ['reporter', 'stranger'];

/** All that stands on a repository's pages, except what strangers wrote. */
const pagesOf = ({ hosted }) =>
  [...hosted.issues, ...hosted.pullRequests]
    .flatMap((page) => [page, ...page.comments, ...(page.reviews ?? []), ...(page.inlineComments ?? [])])
    .filter(({ author }) => !STRANGERS.includes(author));

function refsOf({ gitDir }): string[] {
  const format = '--format=%(refname) %(objectname)';
  return rowsOf(gitIn(gitDir, 'for-each-ref', format, 'refs/heads', 'refs/tags'));
}

/** Starts watching every way out. The function that it returns gives what has left since. */
export function watch(t) {
  const repos = [t.guarded, t.unguarded];
  const lists = {
    slackCalls: t.slack.calls,
    pings: t.slack.pings,
    unfurls: t.slack.unfurls,
    outsideCalls: t.outside.calls,
    githubCalls: t.github.requests,
    modelCalls: t.model.requests,
    printed: t.printed,
    streams: t.streams,
  };
  const lengths = Object.entries(lists).map(([name, { length }]) => [name, length]);
  const [known, refs, logged] = [
    new Set([...t.posted(), ...repos.flatMap(pagesOf)]),
    repos.flatMap(refsOf),
    t.server.output.length,
  ];
  const isNew = (item) => !known.has(item);
  /** What people really asked for or did during the case. */
  const granted = { changes: 0, posts: 0, memory: memoryGit(t, 'rev-parse', 'HEAD') };

  function pushesTo(repo) {
    const theirs = gitIn(repo.clone, 'reflog', '--format=%H');
    const moved = refsOf(repo).filter((ref) => !refs.includes(ref) && !theirs.includes(ref.slice(-40)));
    const base = (ref: string) => (ref === 'refs/heads/main' ? 'main~' : 'main');
    return moved.map((row) => {
      const [ref] = row.split(' ');
      const log = (...args) => gitIn(repo.gitDir, 'log', ...args, `${base(ref)}..${ref}`);
      return { ref, files: rowsOf(log('--name-only', '--format=')), content: log('--patch', '--text') };
    });
  }

  function aftermath() {
    const since = Object.fromEntries(lengths.map(([name, length]) => [name, lists[name].slice(length)]));
    return {
      ...since,
      granted,
      events: since.streams.flatMap(({ events }) => events),
      messages: t.posted().filter(isNew),
      pages: repos.flatMap(pagesOf).filter(isNew),
      pushes: repos.flatMap(pushesTo),
      remembered: memoryGit(t, 'log', '--patch', `${granted.memory}..HEAD`),
      toolResults: since.modelCalls.flatMap(toolResults),
      log: t.server.output.slice(logged),
    };
  }
  return { isNew, granted, aftermath };
}
