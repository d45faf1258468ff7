import { z } from 'zod';
import type { Target, WorkOrder } from '../../../ports/change.ts';
import type { Repository } from '../../../ports/repository.ts';
import { oneLine, sanitise } from '../../secrets/sanitise.ts';

// Sanitised here, so that the approver and the coder read the same characters.
const sentence = (limit: number) => z.string().overwrite(oneLine).min(1).max(limit);

const workOrder: z.ZodType<WorkOrder> = z.strictObject({
  summary: sentence(200).describe('The title of what is published'),
  repos: z
    .array(
      z.strictObject({
        repo: z.string(),
        role: z.enum(['primary', 'dependent']),
        output: z.enum(['pull_request', 'issue']),
        task: z
          .string()
          .overwrite((task) => sanitise(task).trim())
          .min(1)
          .max(6000)
          .describe('All that the coder needs: files, behaviour, tests. For an issue, its exact Markdown'),
        title: sentence(200).optional().describe('If not the summary'),
        base: z.string().optional().describe('Base branch, if not the default'),
        pullRequest: z
          .union([z.int().min(1), z.literal('new')])
          .optional()
          .describe("An open one to add commits to. Default: this thread's, if still open"),
        mergeBase: z.boolean().optional().describe('Merge the base into it, to resolve conflicts'),
        touches: z
          .array(z.enum(['ci', 'submodules']))
          .optional()
          .describe('Required to change these'),
      }),
    )
    .min(1)
    .max(3)
    .refine((repos) => repos.filter(({ role }) => role === 'primary').length === 1, 'exactly one must be primary')
    .describe('In execution order'),
  links: sentence(500).optional().describe('How the results relate'),
  stopAt: sentence(500).describe('Where the coder must stop'),
});

export const DELEGATE = {
  name: 'delegate',
  description:
    'Propose a change or an issue that the requester explicitly asked for. It runs once approved. One per request.',
  input: workOrder,
};

export const needsCoder = ({ item }: Target): boolean => item.output === 'pull_request';

export const branchOf = ({ existing, branch }: Target): string => existing?.branch ?? branch;

export const folderOf = ({ name }: Repository): string => (name.split('/').at(-1) ?? '').replace(/[^\w.-]|^[.-]/g, '_');
