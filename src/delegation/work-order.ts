import { z } from 'zod';
import type { WorkOrder } from '../../ports/change.ts';
import { oneLine, sanitise } from '../secrets/sanitise.ts';

// Sanitised here, so that the approver and the coder read the same characters.
const sentence = (limit: number) => z.string().overwrite(oneLine).min(1).max(limit);

const workOrder: z.ZodType<WorkOrder> = z.strictObject({
  summary: sentence(200).describe('The pull request title'),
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
          .describe('All that the coder needs: files, behaviour, tests'),
        base: z.string().optional().describe('Base branch, if not the default'),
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
    'Propose a change that the requester explicitly asked for. Once approved, a coder makes it. One per request.',
  input: workOrder,
};
