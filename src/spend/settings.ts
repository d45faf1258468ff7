import { z } from 'zod';

// Zero is refused, since some would mean "nothing" by it and some "no cap".
const cap = (fallback: number) =>
  z
    .custom<number>(
      (value) => typeof value === 'number' && value > 0,
      'must be a number above 0, or inf for no cap, without quotes',
    )
    .default(fallback);

export const budgetSettings = z
  .strictObject({
    run_dollars: cap(25),
    person_dollars: cap(100),
    day_dollars: cap(500),
    run_tokens: cap(20_000_000),
    person_tokens: cap(80_000_000),
    day_tokens: cap(400_000_000),
  })
  .prefault({});

export type Budget = z.infer<typeof budgetSettings>;
