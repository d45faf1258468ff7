const LONGEST_DELAY_MS = 2 ** 31 - 1;

/** Node would fire a longer delay at once. */
export function startTimer(action: () => void, delayMs: number): NodeJS.Timeout {
  return setTimeout(action, Math.min(delayMs, LONGEST_DELAY_MS));
}
