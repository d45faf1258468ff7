import { z } from 'zod';

export const SCHEDULE = {
  name: 'schedule',
  description:
    'Recurring read-only requests that post here. The requester confirms create (5-field cron; a prompt that stands alone; timezone only if they name one) and cancel (a name from list).',
  input: z.strictObject({
    action: z.enum(['create', 'list', 'cancel']),
    cron: z.string().optional(),
    prompt: z.string().optional(),
    timezone: z.string().optional(),
    name: z.string().optional(),
  }),
};
