import { isUtf8 } from 'node:buffer';
import { verify } from '@octokit/webhooks-methods';
import { z } from 'zod';
import type { Delivery, ForgeEvent, ReadWebhook } from '../../ports/forge-events.ts';
import * as github from './events.ts';
import { isRepoName } from './names.ts';

/** GitHub sends nothing larger. */
const MOST_BYTES = 25 * 1024 * 1024;

const envelope = z.object({ action: z.string().optional() });
const origin = z.object({ repository: z.object({ full_name: z.string().max(255).refine(isRepoName) }) });

const reader =
  <Shape extends z.ZodRawShape>(
    shape: Shape,
    read: (events: github.Events, json: z.infer<z.ZodObject<Shape>>) => ForgeEvent[],
  ) =>
  (payload: unknown) =>
    read(github.eventsIn(origin.parse(payload).repository.full_name), z.object(shape).parse(payload));

const issue = github.page.extend({ pull_request: z.object({}).nullish() });
const inlineComment = github.review.extend({ pull_request_review_id: github.id.nullish() });
const ready = reader({ pull_request: github.pull }, (events, { pull_request: pull }) =>
  pull.draft ? [] : events.pullRequestReady(pull),
);

/** By event and action. */
const READERS = new Map(
  Object.entries({
    'workflow_run.completed': reader({ workflow_run: github.workflowRun }, (events, json) =>
      events.workflowRun(json.workflow_run),
    ),
    'workflow_job.completed': reader({ workflow_job: github.checkRun }, (events, json) =>
      events.checkRun(json.workflow_job),
    ),
    'check_run.completed': reader({ check_run: github.checkRun }, (events, json) => events.checkRun(json.check_run)),
    'check_suite.completed': reader({ check_suite: github.checkSuite }, (events, json) =>
      events.checkSuite(json.check_suite),
    ),
    status: reader({ ...github.status.shape, sha: github.commitId }, (events, json) => events.status(json.sha, json)),
    'issues.opened': reader({ issue }, (events, json) => events.issueOpened(json.issue)),
    'pull_request.opened': ready,
    'pull_request.ready_for_review': ready,
    'pull_request.review_requested': reader(
      { ...github.reviewRequest.shape, pull_request: github.pull },
      (events, json) => events.reviewRequested(json.pull_request, json),
    ),
    'issue_comment.created': reader({ issue, comment: github.comment }, (events, json) =>
      json.issue.pull_request ? events.comment(json.issue.number, json.comment) : [],
    ),
    'pull_request_review.submitted': reader({ pull_request: github.page, review: github.review }, (events, json) =>
      events.review(json.pull_request.number, json.review),
    ),
    'pull_request_review_comment.created': reader(
      { pull_request: github.page, comment: inlineComment },
      (events, { pull_request: { number }, comment: { pull_request_review_id: id, user } }) =>
        id ? events.review(number, { id, user }) : [],
    ),
  }),
);

async function signedText(secret: string | undefined, delivery: Delivery): Promise<string | undefined> {
  const { body } = delivery;
  const signature = delivery.header('x-hub-signature-256');
  // The library takes text. Only valid UTF-8 turns back into the very bytes that came, and GitHub sends nothing else.
  if (!secret || !signature || body.length === 0 || body.length > MOST_BYTES || !isUtf8(body)) return undefined;
  const text = new TextDecoder('utf-8', { ignoreBOM: true }).decode(body);
  return (await verify(secret, text, signature)) ? text : undefined;
}

function eventsOf(name: string, text: string): ForgeEvent[] {
  // Not by Content-Type, which is unsigned and which forwarders rewrite.
  const json = text.startsWith('payload=') ? new URLSearchParams(text).get('payload') : text;
  const payload: unknown = JSON.parse(json ?? '');
  const { action } = envelope.parse(payload);
  return READERS.get(action ? `${name}.${action}` : name)?.(payload) ?? [];
}

export const readWebhook =
  (secret: string | undefined): ReadWebhook =>
  async (delivery) => {
    const text = await signedText(secret, delivery);
    if (text === undefined) return { is: 'unsigned' };
    const name = delivery.header('x-github-event');
    if (!name) return { is: 'malformed', problem: 'The X-GitHub-Event header is missing.' };
    try {
      return { is: 'accepted', events: eventsOf(name, text) };
    } catch (error) {
      if (error instanceof SyntaxError) return { is: 'malformed', problem: 'The payload is not JSON.' };
      if (!(error instanceof z.ZodError)) throw error;
      const field = error.issues[0]?.path.join('.') || 'outermost value';
      return { is: 'malformed', problem: `The payload's ${field} is missing or not valid.` };
    }
  };
