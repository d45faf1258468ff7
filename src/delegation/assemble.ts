import type { Proposal } from '../../ports/change.ts';
import type { Chat } from '../../ports/chat.ts';
import type { Coder } from '../../ports/coder.ts';
import type { ForgeDeed, ReviewComments } from '../../ports/forge-task.ts';
import type { Model } from '../../ports/model.ts';
import type { Sandboxes } from '../../ports/sandbox.ts';
import type { Policy } from '../policy.ts';
import { Reading } from '../reading/reading.ts';
import { settingsFinder } from '../repository-settings.ts';
import type { RunEvents } from '../runs/events.ts';
import { messageOf } from '../text.ts';
import { builtInCoder } from './built-in-coder.ts';
import { tellThread } from './ci/news.ts';
import { CiWatch } from './ci/watch.ts';
import { coderSteps } from './coder-steps.ts';
import { baseResults } from './gates/run-checks.ts';
import { Approvals } from './order/approval.ts';
import { People } from './order/people.ts';
import { propose } from './order/propose.ts';
import { post } from './publishing/post.ts';
import { proposeFromReview } from './review-comments.ts';
import { type DelegationParts, delegationSteps } from './steps.ts';
import type { NewsParts } from './thread-news.ts';
import type { PlanParts } from './workspace/plan.ts';
import { Standbys } from './workspace/standby.ts';

type Core = Pick<DelegationParts, 'outbox' | 'runner' | 'catalogFor'> & { events: RunEvents };

export interface DelegationPorts extends Omit<DelegationParts, 'people' | keyof Core>, Omit<PlanParts, 'settingsFor'> {
  chat: Chat;
  sandboxes: Sandboxes;
  /** The built-in one, unless given. */
  coder?: Coder;
  models: { coder: Model };
  policy: Policy;
  approvers: string[];
}

export type Delegation = ReturnType<typeof assembleDelegation>;

const because = (cause: string) => (error: unknown) => Promise.reject(new Error(`${cause}. ${messageOf(error)}`));

/** Joins everything between an order and the end of its CI. */
export function assembleDelegation(ports: DelegationPorts & Core) {
  const { policy, forge, sandboxes, events, code, catalogFor } = ports;
  const { limits } = policy;
  const ordering = {
    settingsFor: settingsFinder(policy.repos),
    people: new People(policy.people, forge),
    pullRequestLog: ports.pullRequestLog,
  };
  const parts = { ...ports, ...ordering, ceilingMs: limits.change_minutes * 60_000 };
  const { redactor, clock, models } = ports;
  const coder = ports.coder ?? builtInCoder({ model: models.coder, redactor, clock, maxTurns: limits.coder_turns });

  const standbys = new Standbys({ ...parts, slots: limits.changes });
  events.subscribe(({ id }, event) => {
    if (event.type === 'state' && ['closing', 'curating'].includes(event.state)) void standbys.drop(id);
  });

  // Its lease would otherwise hold a sandbox for an order that another replica is running.
  ports.runner.onMovedElsewhere((id, state) => {
    if (['coding', 'closing', 'curating'].includes(state)) void standbys.drop(id);
  });

  const proposeFix: NewsParts['propose'] = (order, about) =>
    propose(order, { ...parts, ...about, reading: new Reading(catalogFor(about.trigger), code), underWay: [] });
  const newsParts = forge && { ...parts, forge, propose: proposeFix };

  return {
    ordering,
    approvals: new Approvals(parts),
    steps: { ...delegationSteps(parts), ...coderSteps({ ...parts, coder, standbys, onBase: baseResults() }) },
    ciWatch: newsParts && new CiWatch({ ...newsParts, tell: (news) => tellThread(newsParts, news) }),
    hosted: newsParts && {
      post: (deed: ForgeDeed) => post(newsParts, deed),
      proposeFromReview: (task: ReviewComments) => proposeFromReview(newsParts, task),
    },
    standBy: (runId: string, proposal: Proposal) => standbys.start(runId, proposal),
    stop: () => standbys.dropAll(),

    async checkCoder(): Promise<void> {
      await Promise.all([
        sandboxes.check().catch(because('no sandbox can start')),
        coder.prepare().catch(because('the coder cannot start')),
      ]);
    },
  };
}
