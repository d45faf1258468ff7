import type { ForgeEvent } from '../../../ports/forge-events.ts';
import type { Policy } from '../../policy.ts';
import type { Catalog } from '../../reading/catalog.ts';
import type { RepositorySettings } from '../../repository-settings.ts';

const JOBS = ['ci_failures', 'triage', 'review', 'review_comments'] as const;
export type Job = (typeof JOBS)[number];

/** A repository that has a job switched on. */
export interface Subscription extends Pick<RepositorySettings, Job> {
  repo: string;
}

export interface Subscriptions {
  all: Subscription[];
  of(repo: string): Subscription | undefined;
}

export function kindsFor({ ci_failures, triage, review, review_comments }: Subscription): ForgeEvent['kind'][] {
  const wanted: Record<ForgeEvent['kind'], unknown> = {
    check: ci_failures,
    'issue opened': triage,
    'pull request opened': review?.on_open,
    'review requested': review?.reviewers.length,
    comment: review,
    review: review_comments,
  };
  return (Object.keys(wanted) as ForgeEvent['kind'][]).filter((kind) => wanted[kind]);
}

function problemWith(name: string, job: Job, settings: RepositorySettings, policy: Policy, catalog: Catalog) {
  if (!name.includes('/')) return `${name} is a local folder, which has no GitHub events. Take ${job} out`;
  if (name.endsWith('/*')) return 'a job cannot be switched on for a wildcard. Give each repository its own section';
  const channel = job === 'review_comments' ? undefined : settings[job]?.channel;
  const allowed = channel && policy.channels[channel]?.repos;
  if (!allowed || catalog.narrowedTo(allowed).lists(name)) return undefined;
  return `[channels.${channel}] does not list ${name} among its repos. Add it there, or choose another channel`;
}

/** Throws what is wrong with the jobs in the settings. */
export function readSubscriptions(policy: Policy, catalog: Catalog): Subscriptions {
  const byName = new Map<string, Subscription>();
  for (const [written, settings] of Object.entries(policy.repos)) {
    const name = written.trim();
    // A terminal may be working on other repositories than the settings name.
    const jobs = catalog.lists(name) ? JOBS.filter((job) => settings[job]) : [];
    for (const job of jobs) {
      const problem = problemWith(name, job, settings, policy, catalog);
      if (problem) throw new Error(`beavers.toml: repos."${name}".${job}: ${problem}.`);
    }
    if (jobs.length > 0) byName.set(name.toLowerCase(), { ...settings, repo: catalog.nameOf(name) });
  }
  return { all: [...byName.values()], of: (repo) => byName.get(repo.toLowerCase()) };
}
