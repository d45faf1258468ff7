const { BEAVERS_FUZZ_RUNS: runs = '300', BEAVERS_FUZZ_SEED: seed } = process.env;

/** Few, and always the same, unless more or others are asked for. */
export const RUNS = { numRuns: Number(runs), ...(seed && { seed: Number(seed) }) };
export const TIMEOUT_MS = Math.max(90_000, RUNS.numRuns * 100);
