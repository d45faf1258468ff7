import { z } from 'zod';
import type { ForgeReader } from '../../ports/forge-reader.ts';
import type { HostedRepository } from '../../ports/repository.ts';
import { defineTool, type Tool } from '../agent/tool.ts';
import { page } from './bounded.ts';
import { logExcerpt, logPage } from './forge-log.ts';
import { checkLines, deploymentLine, issueLines, shortLine, summaryLine } from './forge-text.ts';
import { offset, repo } from './inputs.ts';

/** What one run may read. */
export interface ForgeScope {
  /** Throws, in words for the model, outside the allowlist or for a local folder. */
  hosted(repo: string): Promise<HostedRepository>;
  allHosted(): Promise<HostedRepository[]>;
  /** Resolves a ref from the mirror, `pull/N/head` included. */
  commit(repo: string, ref?: string): Promise<string>;
}

const HITS_PER_PAGE = 20;
const SEARCH_PAGES = 5;
const DEPLOYMENTS_PER_PAGE = 10;

const positive = z.int().min(1);

const searchIssues = (forge: ForgeReader, scope: ForgeScope) =>
  defineTool({
    name: 'search_issues',
    description:
      'Search issues and pull requests by words and qualifiers such as label: or author:. No query lists the newest; no repo means all.',
    input: z.strictObject({
      query: z.string().optional(),
      repo: repo.optional(),
      kind: z.enum(['issue', 'pull_request']).optional(),
      state: z.enum(['open', 'closed', 'merged']).optional(),
      page: positive.max(SEARCH_PAGES).optional(),
    }),
    async run({ query = '', repo, kind, state, page = 1 }, signal) {
      const repos = (repo ? [await scope.hosted(repo)] : await scope.allHosted()).map(({ name }) => name);
      if (repos.length === 0) throw new Error('Only local folders can be read, and they have no issues to search.');
      const limit = page * HITS_PER_PAGE;
      const { items, more } = await forge.searchIssues({ repos, text: query, kind, state, limit }, signal);

      // The query is the model's own text, so the allowlist is held here, whatever the host made of it.
      const allowed = new Set(repos.map((name) => name.toLowerCase()));
      const hits = items.filter((item) => allowed.has(item.repo.toLowerCase())).slice(limit - HITS_PER_PAGE);
      const lines = hits.length > 0 ? hits.map(summaryLine) : [page > 1 ? 'No more matches.' : 'No matches.'];
      const canPage = items.length === limit && page < SEARCH_PAGES;
      const next = canPage ? `Call again with page=${page + 1}` : 'Narrow the query or name a repo';
      return [...lines, ...(more ? [`[cut: there may be more. ${next}]`] : [])].join('\n');
    },
  });

const readIssue = (forge: ForgeReader, scope: ForgeScope) =>
  defineTool({
    name: 'read_issue',
    description: 'Read an issue or pull request, with its comments, reviews and changed files.',
    input: z.strictObject({ repo, number: positive, offset }),
    async run({ repo, number, offset }, signal) {
      const { name } = await scope.hosted(repo);
      return page(issueLines(await forge.issue(name, number, signal)), offset);
    },
  });

const checks = (forge: ForgeReader, scope: ForgeScope) =>
  defineTool({
    name: 'checks',
    description: 'CI results for a ref, failures first, with job ids for job_log. A pull request is ref pull/N/head.',
    input: z.strictObject({ repo, ref: z.string().optional(), offset }),
    async run({ repo, ref, offset }, signal) {
      const { name, webUrl } = await scope.hosted(repo);
      const commit = await scope.commit(repo, ref);
      const found = await forge.checks(name, commit, signal);
      const gaps = found.gaps.map((gap) => `[incomplete: ${gap}]`);
      return page([`${name} ${webUrl}/commit/${commit}`, ...gaps, ...checkLines(found.checks)], offset);
    },
  });

const jobLog = (forge: ForgeReader, scope: ForgeScope) =>
  defineTool({
    name: 'job_log',
    description:
      "The lines of a CI job's log that show why it failed. To read any other part, give the line number that it comes before.",
    input: z.strictObject({ repo, job: positive, before: z.int().min(2).optional() }),
    async run({ repo, job: id, before }, signal) {
      const { name } = await scope.hosted(repo);
      const { job, log } = await forge.jobLog(name, id, signal);
      const text = await (before ? logPage(log, before) : logExcerpt(log));
      return `${shortLine(job.name)}: ${job.state} ${job.url ?? ''}\n${text}`;
    },
  });

const deployments = (forge: ForgeReader, scope: ForgeScope) =>
  defineTool({
    name: 'deployments',
    description: 'Deployments, newest first, each with its commit and latest status.',
    input: z.strictObject({ repo, environment: z.string().optional(), page: positive.optional() }),
    async run({ repo, environment, page = 1 }, signal) {
      const { name, webUrl } = await scope.hosted(repo);
      const query = { repo: name, environment, page, pageSize: DEPLOYMENTS_PER_PAGE };
      const { items, more } = await forge.deployments(query, signal);
      if (items.length === 0) return `No ${page > 1 ? 'more ' : ''}deployments of ${name} match.`;
      const rest = more ? [`[cut: there are older ones. Call again with page=${page + 1}]`] : [];
      return [`${name} ${webUrl}/deployments`, ...items.map(deploymentLine), ...rest].join('\n');
    },
  });

/** The read tools for what git lacks. */
export const forgeTools = (forge: ForgeReader, scope: ForgeScope): Tool[] =>
  [searchIssues, readIssue, checks, jobLog, deployments].map((create) => create(forge, scope));
