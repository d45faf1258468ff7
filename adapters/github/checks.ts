import { z } from 'zod';
import type { Check, ForgeReader, Listing } from '../../ports/forge-reader.ts';
import { refusedWith, reword } from './failure.ts';
import type { GetClient } from './get-client.ts';
import { readIn } from './names.ts';
import { optionalText } from './shapes.ts';

const MOST_CHECKS = 1000;
const MOST_WORKFLOW_RUNS = 30;

export function outcomeOf(state: string): Check['outcome'] {
  if (['failure', 'error', 'timed_out', 'startup_failure', 'action_required'].includes(state)) return 'failed';
  if (['pending', 'queued', 'in_progress', 'waiting', 'requested'].includes(state)) return 'pending';
  return state === 'success' ? 'passed' : 'other';
}

const runFields = z.object({
  id: z.number(),
  name: z.string(),
  status: z.string(),
  conclusion: optionalText,
  html_url: optionalText,
});

function toJob(json: z.infer<typeof runFields>): Check {
  const state = json.conclusion ?? json.status;
  return { name: json.name, outcome: outcomeOf(state), state, summary: undefined, url: json.html_url, job: json.id };
}

const checkRun = runFields
  .extend({ output: z.object({ title: optionalText }).nullish(), app: z.object({ slug: optionalText }).nullish() })
  .transform((json): Check => {
    // An Actions job and its check run share one id. Other apps keep their logs to themselves.
    const job = json.app?.slug === 'github-actions' ? json.id : undefined;
    return { ...toJob(json), summary: json.output?.title, job };
  });

const status = z
  .object({ context: z.string(), state: z.string(), description: optionalText, target_url: optionalText })
  .transform(({ context, state, description, target_url }): Check => {
    return { name: context, outcome: outcomeOf(state), state, summary: description, url: target_url, job: undefined };
  });

const jobSchema = runFields.transform(toJob);
const checkRunPage = z.object({ check_runs: z.array(checkRun) }).transform((page) => page.check_runs);
const statusPage = z.object({ statuses: z.array(status) }).transform((page) => page.statuses);
const jobPage = z.object({ jobs: z.array(jobSchema) }).transform((page) => page.jobs);
const workflowRunPage = z
  .object({ workflow_runs: z.array(z.object({ id: z.number() })) })
  .transform((page) => page.workflow_runs);

export function checkReader(client: GetClient): Pick<ForgeReader, 'checks' | 'jobLog'> {
  const reading = (repo: string, signal: AbortSignal) => (path: string, what: string) => ({
    ...readIn(repo, path, what),
    signal,
  });

  return {
    async checks(repo, commit, signal) {
      const at = reading(repo, signal);
      const gaps: string[] = [];
      /** One kind of check that is denied or switched off does not hide the other kinds. */
      async function permitted(kind: string, list: (kind: string) => Promise<Listing<Check>>) {
        try {
          const { items, more } = await list(kind);
          if (more) gaps.push(`There are more ${kind} than were read.`);
          return items;
        } catch (error) {
          if (!refusedWith(error, 403, 404)) throw error;
          gaps.push(error.message);
          return undefined;
        }
      }
      const ofCommit = (path: string, page: z.ZodType<Check[]>) => (kind: string) =>
        client.list(at(`commits/${encodeURIComponent(commit)}/${path}`, kind), page, MOST_CHECKS);

      async function actionsJobs(kind: string): Promise<Listing<Check>> {
        const read = { ...at('actions/runs', kind), query: { head_sha: commit } };
        const runs = await client.list(read, workflowRunPage, MOST_WORKFLOW_RUNS);
        const jobs = await Promise.all(
          runs.items.map(({ id }) => client.list(at(`actions/runs/${id}/jobs`, kind), jobPage, MOST_CHECKS)),
        );
        return { items: jobs.flatMap(({ items }) => items), more: [runs, ...jobs].some(({ more }) => more) };
      }

      const [runs = [], statuses = []] = await Promise.all([
        // A fine-grained token cannot read check runs, but it can read the Actions jobs behind most of them.
        permitted('check runs', ofCommit('check-runs', checkRunPage)).then(
          (runs) => runs ?? permitted('Actions jobs', actionsJobs),
        ),
        permitted('commit statuses', ofCommit('status', statusPage)),
      ]);
      return { checks: [...runs, ...statuses], gaps };
    },

    async jobLog(repo, id, signal) {
      const at = reading(repo, signal);
      const job = await client.one(at(`actions/jobs/${id}`, `job ${id}`), jobSchema);
      const why = job.outcome === 'pending' ? 'has no log until it ends' : 'has no log';
      const bytes = await client
        .download(at(`actions/jobs/${id}/logs`, `the log of job ${id}`))
        .catch(reword(404, `Job ${id} in ${repo} (${job.state}) ${why}.`))
        .catch(reword(410, `The log of job ${id} in ${repo} has expired. Rerunning the job makes a new one.`));
      return { job, log: decoded(bytes, signal) };
    },
  };
}

async function* decoded(bytes: ReadableStream<Uint8Array>, signal: AbortSignal): AsyncIterable<string> {
  const decoder = new TextDecoder();
  try {
    for await (const chunk of bytes) yield decoder.decode(chunk, { stream: true });
  } catch {
    signal.throwIfAborted();
    throw new Error('The download of the log from GitHub broke off or took too long. Try again.');
  }
}
