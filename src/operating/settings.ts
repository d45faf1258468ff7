import { z } from 'zod';

/** Well above the day within which Slack and GitHub deliver a thing again. */
const FEWEST_DAYS_KEPT = 7;

const DAYS = `must be a whole number of days from ${FEWEST_DAYS_KEPT}, or "forever"`;
const keepDays = z.union([z.int(DAYS).min(FEWEST_DAYS_KEPT, DAYS), z.literal('forever')], DAYS);

export const operatingSettings = z
  .strictObject({
    drain_minutes: z
      .number()
      .min(0)
      .max(25 * 60)
      .optional(),
    keep_days: keepDays.default(90),
  })
  .prefault({});
