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
const workflowRun = z.object({ id: z.number(), name: optionalText, conclusion: optionalText, html_url: optionalText });
type WorkflowRun = z.infer<typeof workflowRun>;
const workflowRunPage = z.object({ workflow_runs: z.array(workflowRun) }).transform((page) => page.workflow_runs);

const toFailedStart = ({ name = 'A workflow', html_url: url }: WorkflowRun): Check => ({
  ...{ name, url, outcome: 'failed', state: 'startup_failure', job: undefined },
  summary: 'The workflow failed before any job began, as when its file is not valid. Its page says why.',
});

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

      const workflows = client.list(
        { ...at('actions/runs', 'Actions jobs'), query: { head_sha: commit } },
        workflowRunPage,
        MOST_WORKFLOW_RUNS,
      );
      const jobsOf = ({ id }: WorkflowRun, most = MOST_CHECKS) =>
        client.list(at(`actions/runs/${id}/jobs`, 'Actions jobs'), jobPage, most);

      async function actionsJobs(): Promise<Listing<Check>> {
        const runs = await workflows;
        const jobs = await Promise.all(runs.items.map((run) => jobsOf(run)));
        return { items: jobs.flatMap(({ items }) => items), more: [runs, ...jobs].some(({ more }) => more) };
      }

      /** A workflow that fails before it has a job leaves no check run. Its newest run, which is listed first, counts. */
      async function failedStarts(): Promise<Check[]> {
        const failed = (await workflows).items.filter(
          ({ name, conclusion = '' }, index, all) =>
            /^(startup_)?failure$/.test(conclusion) && all.findIndex((other) => other.name === name) === index,
        );
        const jobs = await Promise.all(failed.map((run) => jobsOf(run, 1)));
        return failed.filter((_, index) => jobs[index]?.items.length === 0).map(toFailedStart);
      }

      const [runs = [], statuses = [], unstarted] = await Promise.all([
        // A fine-grained token cannot read check runs, but it can read the Actions jobs behind most of them.
        permitted('check runs', ofCommit('check-runs', checkRunPage)).then(
          (runs) => runs ?? permitted('Actions jobs', actionsJobs),
        ),
        permitted('commit statuses', ofCommit('status', statusPage)),
        failedStarts().catch((error) => (refusedWith(error, 403, 404) ? [] : Promise.reject(error))),
      ]);
      return { checks: [...runs, ...unstarted, ...statuses], gaps };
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
  try {
    yield* bytes.pipeThrough(new TextDecoderStream());
  } catch {
    signal.throwIfAborted();
    throw new Error('The download of the log from GitHub broke off or took too long. Try again.');
  }
}
