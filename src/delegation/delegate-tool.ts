import { createHash } from 'node:crypto';
import type { OrderItem, Proposal, Target, WorkOrder } from '../../ports/change.ts';
import type { Clock } from '../../ports/clock.ts';
import type { Block } from '../../ports/message.ts';
import { defineTool, type Tool } from '../agent/tool.ts';
import { line } from '../conversation/message.ts';
import type { Reading } from '../reading/reading.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { messageOf } from '../text.ts';
import { baseCommitOf } from './base.ts';
import { DELEGATE } from './work-order.ts';

export const AWAITING_APPROVAL = 'The order is waiting for approval.';
const APPROVAL_MS = 24 * 60 * 60_000;

interface DelegateParts {
  runId: string;
  reading: Reading;
  redactor: Redactor;
  clock: Clock;
  checkSandbox(): Promise<void>;
  /** This request has had its one delegation. */
  used: boolean;
}

export interface Delegation {
  tool: Tool;
  proposal?: Proposal;
  problem?: string;
  /** What the requester must hear, whatever the model makes of it. */
  notes: Block[];
}

/** The tool only proposes. Nothing runs until a person approves the proposal. */
export function delegateTool(parts: DelegateParts): Delegation {
  let taken = parts.used;
  const delegation: Delegation = {
    notes: [],
    tool: defineTool({
      ...DELEGATE,
      async run(order) {
        if (taken) {
          throw new Error(
            'This request has had its one delegation. Verify that result with diff and read_file instead.',
          );
        }
        taken = true;
        try {
          const proposal = await propose(order, parts);
          await parts.checkSandbox().catch((error) => {
            delegation.problem = `The change was refused, because no sandbox can start. ${messageOf(error)}`;
            delegation.notes = [line(delegation.problem)];
            throw new Error(`${delegation.problem} The requester will be shown this. Do not try again.`);
          });
          delegation.proposal = proposal;
          return AWAITING_APPROVAL;
        } finally {
          taken = delegation.proposal !== undefined;
        }
      },
    }),
  };
  return delegation;
}

async function propose(order: WorkOrder, { runId, reading, redactor, clock }: DelegateParts): Promise<Proposal> {
  const words = [order.summary, order.links, order.stopAt, ...order.repos.map(({ task }) => task)];
  const [secret] = await redactor.find(words.join('\n'));
  if (secret) throw new Error(`The order holds ${secret.kind}, and its text gets published. Take that out.`);

  const targets = await Promise.all(order.repos.map((item) => targetOf(item, reading)));
  if (new Set(targets.map(({ repository }) => repository.name)).size < targets.length) {
    throw new Error('List each repository once, with its whole task.');
  }
  if (new Set(targets.map(({ repository }) => repository.kind === 'hosted' && !repository.private)).size > 1) {
    throw new Error(
      'One order cannot mix public and private repositories, since private code could reach a public one.',
    );
  }
  for (const [index, target] of targets.entries()) {
    if (targets.slice(0, index).some(({ folder }) => folder === target.folder)) target.folder += `-${index + 1}`;
  }

  const slug = (order.summary.toLowerCase().match(/[a-z0-9]+/g) ?? ['change']).slice(0, 6).join('-').slice(0, 40);
  const branch = `beavers/${slug}-${runId.slice(0, 8)}`;
  const digest = createHash('sha256').update(JSON.stringify({ order, targets, branch })).digest('hex');
  return { order, targets, branch, digest, expiresAt: clock.now() + APPROVAL_MS };
}

async function targetOf(item: OrderItem, reading: Reading): Promise<Target> {
  if (item.output === 'issue') {
    throw new Error('This version publishes pull requests only. Put the text of the issue in your reply instead.');
  }
  const repository = await reading.repository(item.repo);
  const snapshot = await reading.snapshot(item.repo);
  const base = item.base?.trim() ?? snapshot.defaultBranch;
  if (!(await baseCommitOf(snapshot, base))) {
    throw new Error(
      `${repository.name} has no branch "${base}" with commits. Its default is ${snapshot.defaultBranch}.`,
    );
  }
  const folder = (repository.name.split('/').at(-1) ?? '').replace(/[^\w.-]|^[.-]/g, '_');
  return { item, repository, base, folder };
}
