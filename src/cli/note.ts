import { styleText } from 'node:util';

/** Progress goes to standard error, so that standard output holds only the result. */
export const note = (text: string): void => {
  process.stderr.write(`${styleText('dim', text, { stream: process.stderr })}\n`);
};
