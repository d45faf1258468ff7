import { z } from 'zod';

export const memorySettings = z.strictObject({}).prefault({});
