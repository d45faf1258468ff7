import { describe, expect, test } from 'vitest';
import { readWebhook } from '../../adapters/github/webhooks.ts';
import { EXAMPLES, fromExample, type Payload, signatureOf, type Webhook } from './deliveries.ts';

const SECRET = 'a webhook secret';

function delivery(event: string | undefined, body: string | Uint8Array, signature = signatureOf(SECRET, body)) {
  const headers: Record<string, string | undefined> = { 'x-github-event': event, 'x-hub-signature-256': signature };
  return { header: (name: string) => headers[name], body: Buffer.from(body) };
}

const read = ({ event, payload }: Webhook) => readWebhook(SECRET)(delivery(event, JSON.stringify(payload)));

async function eventsOf(event: string, changes: Payload) {
  const result = await read(fromExample(event, changes));
  if (result.is !== 'accepted') throw new Error(`The delivery was ${result.is}.`);
  return result.events;
}

const ended = (action: string, { conclusion, head_sha }: Payload) =>
  action === 'completed' && conclusion && { kind: 'check', commit: head_sha, failed: conclusion === 'failure' };
const reviewed = ({ number }: Payload, { user }: Payload, review: number) => ({
  kind: 'review',
  number,
  author: user.login,
  review,
});

const EXPECTED: Record<string, (payload: Payload) => object | false | null> = {
  workflow_run: (json) => ended(json.action, json.workflow_run),
  workflow_job: (json) => ended(json.action, json.workflow_job),
  check_run: (json) => ended(json.action, json.check_run),
  check_suite: (json) => ended(json.action, json.check_suite),
  status: ({ sha }) => ({ kind: 'check', commit: sha, failed: false }),
  issues: ({ action, issue }) =>
    action === 'opened' && { kind: 'issue opened', number: issue.number, author: issue.user.login },
  pull_request({ action, number, pull_request, requested_reviewer }) {
    if (action === 'review_requested') return { kind: 'review requested', number, reviewer: requested_reviewer.login };
    return (
      /^(opened|ready_for_review)$/.test(action) && {
        kind: 'pull request opened',
        number,
        author: pull_request.user.login,
      }
    );
  },
  pull_request_review: (json) =>
    json.action === 'submitted' && reviewed(json.pull_request, json.review, json.review.id),
  pull_request_review_comment: ({ action, pull_request, comment }) =>
    action === 'created' && reviewed(pull_request, comment, comment.pull_request_review_id),
};

test.each(EXAMPLES)("reads GitHub's examples of $name", async ({ name, examples }) => {
  for (const payload of examples) {
    const expected = EXPECTED[name]?.(payload);
    const events = expected ? [{ ...expected, repo: payload.repository.full_name, key: expect.any(String) }] : [];
    expect(await read({ event: name, payload })).toEqual({ is: 'accepted', events });
  }
});

describe('the signature', () => {
  const body = JSON.stringify(fromExample('issues', { action: 'opened', issue: { title: 'Café \uFFFD' } }).payload);
  const withBadByte = Buffer.from(Buffer.from(body).toString('latin1').replace('\xEF\xBF\xBD', '\xFF'), 'latin1');

  test.each([
    ['is absent', SECRET, delivery('issues', body, '')],
    ['is cut short', SECRET, delivery('issues', body, signatureOf(SECRET, body).slice(0, -1))],
    ['is by another secret', SECRET, delivery('issues', body, signatureOf('other', body))],
    ['is of the same JSON in other bytes', SECRET, delivery('issues', `${body} `, signatureOf(SECRET, body))],
    ['leaves out a byte order mark', SECRET, delivery('issues', `\uFEFF${body}`, signatureOf(SECRET, body))],
    ['is of bytes that decode alike', SECRET, delivery('issues', withBadByte, signatureOf(SECRET, body))],
    ['has no body', SECRET, delivery('issues', '')],
    ['has no secret to go by', undefined, delivery('issues', body)],
    ['has an empty secret to go by', '', delivery('issues', body, signatureOf('', body))],
  ])('is refused when it %s', async (_, secret, given) => {
    expect(await readWebhook(secret)(given)).toEqual({ is: 'unsigned' });
  });

  test('covers a form too', async () => {
    const form = new URLSearchParams({ payload: body }).toString();
    const [one, other] = await Promise.all([body, form].map((text) => readWebhook(SECRET)(delivery('issues', text))));
    expect(one).toMatchObject({ events: [{ kind: 'issue opened' }] });
    expect(other).toEqual(one);
  });
});

test.each([
  ['sha', 'status', { sha: '--upload-pack=x' }],
  ['repository.full_name', 'status', { repository: { full_name: 'acme/..' } }],
  ['repository.full_name', 'status', { repository: { full_name: 'acme/api/pulls' } }],
  ['issue.number', 'issues', { action: 'opened', issue: { number: 1.5 } }],
  ['issue.user.login', 'issues', { action: 'opened', issue: { user: { login: 'x'.repeat(1000) } } }],
])('names a %s that is not valid', async (field, event, changes) => {
  expect(await read(fromExample(event, changes))).toEqual({ is: 'malformed', problem: expect.stringContaining(field) });
});

test.each([
  ['issues', '{'],
  ['issues', 'null'],
  ['issues', 'payload='],
  [undefined, '{}'],
])('finds the event %s with the body %s malformed', async (event, body) =>
  expect(await readWebhook(SECRET)(delivery(event, body))).toMatchObject({ is: 'malformed' }),
);

test.each(Object.entries({ timed_out: true, startup_failure: true, cancelled: false, skipped: false, neutral: false }))(
  'a check that ended as %s has failed: %s',
  async (conclusion, failed) => {
    expect(await eventsOf('check_run', { action: 'completed', check_run: { conclusion } })).toMatchObject([{ failed }]);
  },
);

test.each([
  ['workflow_run', { run_attempt: 2 }],
  ['workflow_job', { id: 2 }],
  ['check_run', { completed_at: '2030-01-01T00:00:00Z' }],
  ['check_suite', { updated_at: '2030-01-01T00:00:00Z' }],
])('a rerun of a %s that fails again has a new key', async (event, rerun) => {
  const keyOf = async (changes: object) =>
    (await eventsOf(event, { action: 'completed', [event]: { conclusion: 'failure', ...changes } }))[0]?.key;
  expect(await keyOf({})).toBe(await keyOf({}));
  expect(await keyOf(rerun)).not.toBe(await keyOf({}));
});

test("bounds a comment in a pull request's conversation", async () => {
  const changes = { action: 'created', issue: { pull_request: {} }, comment: { body: 'x'.repeat(100_000) } };
  expect(await eventsOf('issue_comment', changes)).toMatchObject([{ kind: 'comment', body: 'x'.repeat(65_536) }]);
});
