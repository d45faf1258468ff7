import { setTimeout } from 'node:timers/promises';
import type { HostedRepository } from '../../ports/repository.ts';
import type { Reading } from '../reading/reading.ts';

export interface GitHubLink {
  repository: HostedRepository;
  /** The part of the path after the repository, such as `blob`. */
  kind: string;
  /** What follows it, decoded. */
  rest: string;
  hash: string;
}

const COMMIT = /^[0-9a-f]{7,40}$/i;
const LINES = /^#L(\d+)(?:C\d+)?(?:-L(\d+))?/;
// A first clone can take minutes, and the request may not need this link at all.
const FETCH_WAIT_MS = 3000;
const MAX_REF_PARTS = 8;

const call = (tool: string, { name }: HostedRepository, input: object) =>
  `${tool} ${JSON.stringify({ repo: name, ...input })}`;

/** A link does not mark where its ref ends and its path begins. Git allows no branch below another, so one ref fits. */
async function refIn({ repository, kind, rest }: GitHubLink, reading: Reading): Promise<string | undefined> {
  const parts = rest.split('/');
  const most = Math.min(kind === 'blob' ? parts.length - 1 : parts.length, MAX_REF_PARTS);
  const candidates = Array.from({ length: most }, (_, last) => parts.slice(0, last + 1).join('/'));
  const [first = ''] = parts;
  if (candidates.length <= 1 || COMMIT.test(first) || first === 'HEAD') return first;
  if (candidates.includes(repository.defaultBranch)) return repository.defaultBranch;

  const fetching = reading.snapshot(repository.name).catch(() => undefined);
  const snapshot = await Promise.race([fetching, setTimeout(FETCH_WAIT_MS, undefined, { ref: false })]);
  for (const candidate of candidates) {
    if (await snapshot?.resolve(candidate)) return candidate;
  }
  return undefined;
}

async function pathCall(tool: string, link: GitHubLink, reading: Reading): Promise<string> {
  const rest = link.rest.replace(/^refs\/(heads|tags)\//, '');
  const found = await refIn({ ...link, rest }, reading);
  const ref = found ?? rest.slice(0, rest.indexOf('/'));
  const [, from, to = from] = (tool === 'read_file' && LINES.exec(link.hash)) || [];
  const [start, end] = from ? [Number(from), Number(to)].sort((a, b) => a - b) : [];
  const written = call(tool, link.repository, { path: rest.slice(ref.length + 1) || undefined, ref, start, end });
  return found ? written : `${written} (a guess: the ref may include the start of the path)`;
}

function compareCall({ repository, rest }: GitHubLink): string {
  const [owner, name] = repository.name.split('/');
  const sides = rest.split(/\.{2,3}/).map((side) => {
    const ours = [`${owner}:${name}:`, `${owner}:`].find((prefix) =>
      side.toLowerCase().startsWith(prefix.toLowerCase()),
    );
    return side.slice(ours?.length);
  });
  if (sides.some((side) => side.includes(':'))) return 'cannot be read: it compares with a fork';
  return call('diff', repository, { ref: sides.at(-1), base: sides.at(-2) || repository.defaultBranch });
}

function issueCall({ repository, rest }: GitHubLink): string {
  const [number, tab, commit = ''] = rest.split('/');
  const ref = `pull/${number}/head`;
  const issue = call('read_issue', repository, { number: Number(number) });
  if (COMMIT.test(commit)) return call('diff', repository, { ref: commit });
  if (tab === 'checks') return call('checks', repository, { ref });
  if (tab !== 'files' && tab !== 'changes') return issue;
  const diff = call('diff', repository, { ref, base: repository.defaultBranch });
  return `${diff}, or with the base that ${issue} gives`;
}

function actionsCall({ repository, rest }: GitHubLink): string {
  const job = /\/job\/(\d+)/.exec(rest)?.[1];
  if (job) return call('job_log', repository, { job: Number(job) });
  return `a whole run cannot be read by its id; ${call('checks', repository, {})} with its ref lists the jobs`;
}

/** The tool call that reads what a link shows. */
export async function callFor(link: GitHubLink, reading: Reading): Promise<string> {
  switch (link.kind) {
    case 'blob':
      return pathCall('read_file', link, reading);
    case 'tree':
      return pathCall('list_files', link, reading);
    case 'commit':
      return call('diff', link.repository, { ref: link.rest.replace(/\.(diff|patch)$/, '') });
    case 'compare':
      return compareCall(link);
    case 'actions':
      return actionsCall(link);
    default:
      return issueCall(link);
  }
}
