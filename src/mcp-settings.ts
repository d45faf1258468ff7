import { z } from 'zod';

export const mcpSettings = z.strictObject({}).prefault({});
