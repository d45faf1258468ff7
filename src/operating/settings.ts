import { z } from 'zod';

export const operatingSettings = z.strictObject({}).prefault({});
