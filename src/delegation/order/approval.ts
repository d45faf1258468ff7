import type { Proposal } from '../../../ports/change.ts';
import type { Chat } from '../../../ports/chat.ts';
import type { Trigger } from '../../../ports/trigger.ts';
import type { Policy } from '../../policy.ts';
import type { RepositorySettings } from '../../repository-settings.ts';

export const APPROVAL_MS = 24 * 60 * 60_000;

export interface ApprovalParts {
  chat: Pick<Chat, 'standing'>;
  policy: Pick<Policy, 'approvers' | 'access'>;
  /** The owner, and those listed by name. */
  approvers: readonly string[];
  settingsFor(repo: string): RepositorySettings;
}

/** Who may let an order run. */
export class Approvals {
  readonly #parts: ApprovalParts;

  constructor(parts: ApprovalParts) {
    this.#parts = parts;
  }

  /** Why this person may not decide on the order, if they may not. */
  async obstacle(actor: string, trigger: Trigger, proposal: Proposal): Promise<string | undefined> {
    const { approvers, policy } = this.#parts;
    if (approvers.includes(actor)) return undefined;
    if (policy.approvers.includes('everyone')) {
      return (await this.#isMember(actor))
        ? undefined
        : 'Only full members who may use Beavers can decide on a work order.';
    }
    if (actor === trigger.actor && (await this.isWaived(trigger, proposal))) return undefined;
    return 'Only the owner and the approvers listed in beavers.toml can approve or reject a work order.';
  }

  /** Never for a change to CI or submodules, which runs with the repository's secrets as soon as it is pushed. */
  async isWaived({ actor, automated }: Trigger, { targets }: Proposal): Promise<boolean> {
    const waived = targets.every(
      ({ repository, item }) => !this.#parts.settingsFor(repository.name).approval && !item.touches?.length,
    );
    return waived && !automated && (await this.#isMember(actor));
  }

  async #isMember(actor: string): Promise<boolean> {
    const { chat, policy, approvers } = this.#parts;
    const { people } = policy.access;
    if (people.length > 0 && ![...people, ...approvers].includes(actor)) return false;
    return (await chat.standing(actor).catch(() => undefined)) === 'member';
  }
}
