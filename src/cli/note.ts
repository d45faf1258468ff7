import { styleText } from 'node:util';

/** Progress goes to standard error, so that standard output holds only the result. */
export const note = (text: string): void => {
  process.stderr.write(`${styleText('dim', text, { stream: process.stderr })}\n`);
};

const SILENT_MS = 300;

/** One line that counts up on a terminal, and a line every few seconds elsewhere. Quick work shows nothing. */
export function progressLine() {
  const live = process.stderr.isTTY;
  let next = performance.now() + SILENT_MS;
  let drawn = false;
  return {
    show({ stage, done, total }: { stage: string; done: number; total: number }): void {
      if (performance.now() < next) return;
      next = performance.now() + (live ? 100 : 3000);
      const amount =
        stage === 'downloading'
          ? `the model: ${Math.floor((100 * done) / Math.max(total, 1))}%`
          : `${done} of ${total}`;
      const text = `${stage.charAt(0).toUpperCase()}${stage.slice(1)} ${amount}…`;
      drawn = live;
      if (live) process.stderr.write(`\r\x1b[K${text}`);
      else note(text);
    },
    end(): void {
      if (drawn) process.stderr.write('\r\x1b[K');
    },
  };
}
