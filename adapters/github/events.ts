import { z } from 'zod';
import type { ForgeEvent } from '../../ports/forge-events.ts';
import { outcomeOf } from './checks.ts';
import { ownerOf } from './names.ts';

// Webhooks and lists carry the same objects. Both become events here, so that their keys cannot differ.

const LONGEST_BODY = 65_536;

export const id = z.int().positive();
export const commitId = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/);
export const time = z.iso.datetime({ offset: true }).transform(Date.parse);
const word = z.string().max(255);

/** A deleted account leaves no user behind. */
const user = z
  .object({ login: word, type: word.optional() })
  .nullish()
  .transform((json) => ({ login: json?.login ?? 'ghost', isBot: json?.type === 'Bot' }));

export const page = z.object({ number: id, user });
export const pull = page.extend({ draft: z.boolean().nullish(), head: z.object({ sha: commitId }) });
export const comment = z.object({ id, user, body: z.string().transform((text) => text.slice(0, LONGEST_BODY)) });
export const review = z.object({ id, user });
export const reviewRequest = z.object({
  requested_reviewer: z.object({ login: word }).nullish(),
  requested_team: z.object({ slug: word }).nullish(),
});

const run = z.object({ id, head_sha: commitId, conclusion: word.nullish() });
export const checkRun = run.extend({ completed_at: time.nullish() });
export const checkSuite = run.extend({ updated_at: time });
export const workflowRun = checkSuite.extend({ run_attempt: id.default(1) });
export const status = z.object({ id, state: word });

type Json<Schema extends z.ZodType> = z.infer<Schema>;
export type Events = ReturnType<typeof eventsIn>;

export function eventsIn(repo: string) {
  const named = (...parts: (string | number)[]) => ({ repo, key: ['github', repo.toLowerCase(), ...parts].join(':') });

  function ended(commit: string, result: string | null | undefined, ...name: (string | number)[]): ForgeEvent[] {
    if (!result || outcomeOf(result) === 'pending') return [];
    return [{ ...named(...name, result), kind: 'check', commit, failed: outcomeOf(result) === 'failed' }];
  }

  return {
    /** An Actions job is a check run with the same id. Other apps may use an id again for a rerun. */
    checkRun: (json: Json<typeof checkRun>) =>
      ended(json.head_sha, json.conclusion, 'check-run', json.id, json.completed_at ?? 0),
    checkSuite: (json: Json<typeof checkSuite>) =>
      ended(json.head_sha, json.conclusion, 'check-suite', json.id, json.updated_at),
    workflowRun: (json: Json<typeof workflowRun>) =>
      ended(json.head_sha, json.conclusion, 'workflow-run', json.id, json.run_attempt),
    status: (commit: string, json: Json<typeof status>) => ended(commit, json.state, 'status', json.id),

    issueOpened: ({ number, user }: Json<typeof page>): ForgeEvent[] => [
      { ...named('issue', number), kind: 'issue opened', number, author: user.login },
    ],

    pullRequestReady: ({ number, user }: Json<typeof page>): ForgeEvent[] => [
      { ...named('pull-request', number), kind: 'pull request opened', number, author: user.login },
    ],

    /** The webhook gives a request no id, so the head tells a later request from the first. */
    reviewRequested({ number, head }: Json<typeof pull>, json: Json<typeof reviewRequest>): ForgeEvent[] {
      const team = json.requested_team && `${ownerOf(repo).toLowerCase()}/${json.requested_team.slug}`;
      const reviewer = json.requested_reviewer?.login ?? team;
      if (!reviewer) return [];
      return [{ ...named('review-request', number, reviewer, head.sha), kind: 'review requested', number, reviewer }];
    },

    comment: (number: number, { id, user, body }: Json<typeof comment>): ForgeEvent[] =>
      user.isBot ? [] : [{ ...named('comment', id), kind: 'comment', number, author: user.login, body }],

    review: (number: number, { id, user }: Json<typeof review>): ForgeEvent[] =>
      user.isBot ? [] : [{ ...named('review', id), kind: 'review', number, author: user.login, review: id }],
  };
}
