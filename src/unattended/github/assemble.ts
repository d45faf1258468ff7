import type { CodeReader } from '../../../ports/code-reader.ts';
import type { ForgeEvent, PollEvents } from '../../../ports/forge-events.ts';
import type { ForgeReader } from '../../../ports/forge-reader.ts';
import type { ForgeDeed, ForgeTask } from '../../../ports/forge-task.ts';
import type { Inbox } from '../../../ports/trigger.ts';
import type { Extension } from '../../conversation/extension.ts';
import type { Delegation } from '../../delegation/assemble.ts';
import type { PressHandler } from '../../runs/controls.ts';
import type { DeedHandlers } from '../../runs/offers.ts';
import type { DutyParts, TaskHandlers } from '../duty.ts';

export interface GitHubJobParts extends DutyParts {
  forge: ForgeReader | undefined;
  poll: PollEvents | undefined;
  code: CodeReader;
  delegation: Delegation;
  accept: Inbox['accept'];
}

export interface GitHubJobs {
  tasks: TaskHandlers<ForgeTask>;
  deeds: DeedHandlers<ForgeDeed>;
  buttons: [action: string, PressHandler][];
  extensions: Extension[];
  /** Stores the work that these events call for. It asks nothing of GitHub, so a webhook is answered at once. */
  hear(events: ForgeEvent[]): Promise<void>;
  /** Called every second, and never while an earlier call is under way. */
  tick(): Promise<void>;
}

export function assembleGitHubJobs(_parts: GitHubJobParts): GitHubJobs {
  return {
    tasks: {} as never,
    deeds: {} as never,
    buttons: [],
    extensions: [],
    hear: async () => {},
    tick: async () => {},
  };
}
