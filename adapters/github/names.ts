import { GitHubFailure } from './failure.ts';

const NAME = /^(?!\.+$)[\w.-]+$/;

/** Names go into paths, where `..` or `?` would lead somewhere else. */
function segment(name: string, whole: string): string {
  if (NAME.test(name)) return name;
  throw new GitHubFailure(`"${whole}" is not a GitHub repository name. Write it as owner/name.`, { status: 404 });
}

/** `target` is `owner` or `owner/name`. */
export const ownerOf = (target: string) => segment(target.split('/')[0] ?? '', target);

export const nameOf = (repo: string) => segment(repo.slice(ownerOf(repo).length + 1), repo);

export const repoPath = (repo: string) => `/repos/${ownerOf(repo)}/${nameOf(repo)}`;

export const isRepoName = (text: string) =>
  text.split('/').length === 2 && text.split('/').every((part) => NAME.test(part));

/** A read of something under the repository's own path. */
export const readIn = (repo: string, path: string, what: string) => ({
  target: repo,
  path: `${repoPath(repo)}/${path}`,
  subject: `${what} in ${repo}`,
});

export const sameName = (one: string, other: string) => one.toLowerCase() === other.toLowerCase();
