import type { Proposal, Target } from '../../../ports/change.ts';
import type { Chat } from '../../../ports/chat.ts';
import type { Repository } from '../../../ports/repository.ts';
import type { Trigger } from '../../../ports/trigger.ts';
import type { Policy } from '../../policy.ts';
import type { Catalog } from '../../reading/catalog.ts';
import type { RepositorySettings } from '../../repository-settings.ts';
import { messageOf } from '../../text.ts';
import type { People } from './people.ts';

export const APPROVAL_MS = 24 * 60 * 60_000;

export interface ApprovalParts {
  chat: Pick<Chat, 'standing'>;
  policy: Pick<Policy, 'approvers' | 'access'>;
  /** The owner, and those listed by name. */
  approvers: readonly string[];
  people: People;
  settingsFor(repo: string): RepositorySettings;
  catalogFor(trigger: Trigger): Catalog;
}

/** The settings can change while an order waits, or its work is kept. */
export function whyDelisted(catalog: Catalog, targets: Target[]): string | undefined {
  const gone = targets.find(({ repository }) => !catalog.lists(repository.name));
  return gone && `${gone.repository.name} is no longer a repository that I may change from here.`;
}

/** Who may let an order run. */
export class Approvals {
  readonly #parts: ApprovalParts;

  constructor(parts: ApprovalParts) {
    this.#parts = parts;
  }

  /** Why this person may not approve the order, or reject it, if they may not. */
  async obstacle(actor: string, approves: boolean, trigger: Trigger, proposal: Proposal): Promise<string | undefined> {
    const { approvers, policy, people } = this.#parts;
    const delisted = approves && whyDelisted(this.#parts.catalogFor(trigger), proposal.targets);
    if (delisted) return delisted;
    const author = proposal.targets.find(({ existing }) => existing?.author)?.existing?.author;
    const isAuthor = author !== undefined && people.withLogin(author).includes(actor);
    if (approves && author && !isAuthor) return `Only its author, ${author}, can approve commits to this pull request.`;
    if (approvers.includes(actor)) return undefined;

    const isOwn = isAuthor || actor === trigger.actor;
    const isOpen = policy.approvers.includes('everyone') || (isOwn && (await this.isWaived(trigger, proposal)));
    if (isOpen)
      return (await this.#isMember(actor))
        ? undefined
        : 'Only full members who may use Beavers can decide on a work order.';
    const refusal =
      'Only the owner, the approvers in beavers.toml, and a requester whom it links to a GitHub account with write access can approve or reject a work order.';
    const repositories = proposal.targets.map(({ repository }) => repository);
    return isOwn ? this.#unlessWriter(actor, repositories, refusal) : refusal;
  }

  /** Why this person may not decide on posting a text there, if they may not. */
  async obstacleToPosting(actor: string, repo: string): Promise<string | undefined> {
    const { approvers, policy } = this.#parts;
    if (approvers.includes(actor)) return undefined;
    const refusal =
      'Only the owner, the approvers in beavers.toml, and members whom it links to a GitHub account with write access can decide what is posted.';
    if (policy.approvers.includes('everyone')) return (await this.#isMember(actor)) ? undefined : refusal;
    return this.#unlessWriter(actor, [{ kind: 'hosted', name: repo }], refusal);
  }

  /** Nothing for a member who can write to them all. When GitHub will not say, that is the reason given. */
  async #unlessWriter(actor: string, repositories: Pick<Repository, 'kind' | 'name'>[], refusal: string) {
    if (!(await this.#isMember(actor))) return refusal;
    return Promise.all(repositories.map((repository) => this.#parts.people.writerIn(actor, repository))).then(
      (accounts) => (accounts.every(Boolean) ? undefined : refusal),
      (error) => `GitHub did not confirm your write access. Press again later, or ask an approver. ${messageOf(error)}`,
    );
  }

  /**
   * Never for a change to CI or submodules, which runs with the repository's secrets as soon as it is pushed, nor
   * where private code could become public unseen.
   */
  async isWaived({ actor, automated, suggested }: Trigger, { targets, readPrivately }: Proposal): Promise<boolean> {
    const waived = targets.every(
      ({ repository, item, existing }) =>
        !this.#parts.settingsFor(repository.name).approval && !item.touches?.length && !existing?.author,
    );
    return waived && !readPrivately?.length && !automated && !suggested && (await this.#isMember(actor));
  }

  async #isMember(actor: string): Promise<boolean> {
    const { chat, policy, approvers } = this.#parts;
    const { people } = policy.access;
    if (people.length > 0 && ![...people, ...approvers].includes(actor)) return false;
    return (await chat.standing(actor).catch(() => undefined)) === 'member';
  }
}
