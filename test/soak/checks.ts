import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { gitIn } from '../../standins/sample-repository.ts';
import { sandboxesOf } from '../support/beavers.ts';
import { memoryGit, toOwner } from '../support/memory.ts';
import { isMarked } from './errands.ts';
import { tallies } from './outcomes.ts';
import type { Rig } from './rig.ts';
import { PLANTED } from './script.ts';

// The heap is measured after a collection. The rest of the process grows and shrinks as the allocator sees fit.
const MAY_GROW = { heapMb: 10, rssMb: 100, files: 20, processes: 12 };
const PAGES = ['', '/approvals', '/memory', '/queue', '/audit', '/cost'];

const lines = (text: string) => text.split('\n').filter(Boolean);
const described = ({ what, found, owed }) => `${what}: ${found}, not ${owed}`;

export const lost = async (rig: Rig) => [
  ...(await tallies(rig)).filter(({ found, owed }) => found < owed).map(described),
  ...(await rig.unfinished()).map(({ what }) => `unfinished: ${what}`),
];

export const doubled = async (rig: Rig) =>
  (await tallies(rig)).filter(({ found, owed }) => found > owed).map(described);

export function unapproved({ errands, repo, main }: Rig): string[] {
  const approved = errands.filter(({ pressed, wasEarly }) => pressed && pressed !== 'Reject' && !wasEarly);
  const isApproved = (text: string) => approved.some(({ mark }) => isMarked(text, mark));
  const git = (...args: string[]) => lines(gitIn(repo.gitDir, ...args));
  const { pullRequests, issues } = repo.hosted;
  return [
    ...git('branch', '--format=%(refname:short)').filter((branch) => branch !== 'main' && !isApproved(branch)),
    ...git('log', '--branches', '--format=', '--name-only', `^${main}`).filter((path) => !isApproved(path)),
    ...git('rev-parse', 'main').filter((commit) => commit !== main),
    ...[...pullRequests, ...issues.filter(({ comments }) => comments.length > 0)]
      .map(({ title }) => title)
      .filter((title) => !isApproved(title)),
  ];
}

/** The dashboard's lists, and the pages of the newest runs. */
export async function dashboardPages({ cli, query }: Rig): Promise<string[]> {
  const link = new URL(/http\S+/.exec(await cli('dashboard'))[0]);
  const body = new URLSearchParams({ secret: link.hash.slice(1) });
  const cookie = (await fetch(link, { method: 'POST', body, redirect: 'manual' })).headers.get('set-cookie');
  const runs = (await query('select id from runs order by created_at desc limit 100')).map(({ id }) => `/runs/${id}`);
  const pages = [];
  for (const path of [...PAGES, ...runs]) {
    const response = await fetch(`${link.origin}/dashboard${path}`, { headers: { cookie: cookie.split(';')[0] } });
    if (!response.ok) throw new Error(`The dashboard answered ${response.status} at ${path}.`);
    pages.push(await response.text());
  }
  return pages;
}

export async function leaked(rig: Rig, pages: string[]): Promise<string[]> {
  const { slack, repo, model, homes, folder, environment } = rig;
  const own = Object.entries(environment).filter(([name]) => /TOKEN|KEY|SECRET/.test(name));
  const secrets = [...Object.entries(PLANTED), ...own];
  const files = homes
    .flatMap((home) => readdirSync(home, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile());
  const places = {
    Slack: slack.calls.map(({ args }) => JSON.stringify(args)),
    GitHub: [
      JSON.stringify([repo.hosted.pullRequests, repo.hosted.issues.map(({ comments }) => comments)]),
      gitIn(repo.gitDir, 'log', '--all', '--patch'),
    ],
    'the dashboard': pages,
    'a model request': model.requests.map(({ body }) => JSON.stringify(body)),
    'the log': [rig.logs()],
    'the database': await rig.store.contents(),
    "memory's history": [memoryGit(rig, 'log', '--all', '--patch')],
    ...Object.fromEntries(
      files
        .map(({ parentPath, name }) => join(parentPath, name))
        .map((path) => [relative(folder, path), [readFileSync(path)]]),
    ),
  };
  return Object.entries(places).flatMap(([place, texts]) =>
    secrets.filter(([, secret]) => texts.some((text) => text.includes(secret))).map(([name]) => `${name} in ${place}`),
  );
}

export function memoryFaults(rig: Rig): string[] {
  memoryGit(rig, 'fsck', '--strict');
  const announced = toOwner(rig)
    .filter((text) => text.startsWith('Memory changed'))
    .map((text) => /`(\w{8})`/.exec(text)?.[1]);
  // The first commit holds the starter files. The second is the schedule, which is the only edit made by hand.
  const commits = lines(memoryGit(rig, 'log', '--reverse', '--format=%H %s')).slice(1);
  return [
    ...lines(memoryGit(rig, 'status', '--porcelain')).map((line) => `not committed: ${line}`),
    ...commits.slice(1).filter((commit) => commit.includes('Edited on disk')),
    ...commits.flatMap((commit) => {
      const times = announced.filter((short) => commit.startsWith(short)).length;
      return times === 1 ? [] : `announced ${times} times: ${commit}`;
    }),
  ];
}

function readProcess(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8').replaceAll('\0', ' ');
  } catch {
    return '';
  }
}

/** In the soak's own namespace every other process counts. Elsewhere, those that name its folder do. */
export function processesOf({ inNamespaces, folder }: Rig): string[] {
  return readdirSync('/proc')
    .filter((pid) => /^\d+$/.test(pid) && ![process.pid, process.ppid].includes(Number(pid)))
    .filter((pid) => inNamespaces || ['cmdline', 'environ'].some((file) => readProcess(pid, file).includes(folder)))
    .map((pid) => readProcess(pid, 'cmdline').slice(0, 150))
    .filter(Boolean);
}

export const leftBehind = (rig: Rig) => [
  ...rig.homes.flatMap((home) => sandboxesOf({ home })).map((folder) => `sandbox ${folder}`),
  ...processesOf(rig).map((command) => `process ${command}`),
];

export const growth = (start, end) =>
  Object.entries(MAY_GROW)
    .filter(([figure, most]) => end[figure] - start[figure] > most)
    .map(([figure]) => `${figure} went from ${Math.round(start[figure])} to ${Math.round(end[figure])}`);
