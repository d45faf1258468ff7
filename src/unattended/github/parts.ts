import type { CodeReader } from '../../../ports/code-reader.ts';
import type { PollEvents } from '../../../ports/forge-events.ts';
import type { ForgeReader } from '../../../ports/forge-reader.ts';
import type { Inbox } from '../../../ports/trigger.ts';
import type { Delegation } from '../../delegation/assemble.ts';
import type { DutyParts } from '../duty.ts';
import type { Subscriptions } from './subscriptions.ts';

export interface GitHubJobParts extends DutyParts {
  forge: ForgeReader | undefined;
  poll: PollEvents | undefined;
  code: CodeReader;
  delegation: Delegation;
  accept: Inbox['accept'];
}

/** What a job has, once GitHub is known to be there. */
export interface JobParts extends GitHubJobParts {
  forge: ForgeReader;
  hosted: NonNullable<Delegation['hosted']>;
  subscriptions: Subscriptions;
}
