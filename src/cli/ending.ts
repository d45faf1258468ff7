/** Waits for the output, since a pipe is written asynchronously; then ends idle connections along with the process. */
export function exit(code: number): void {
  process.stdout.write('', () => process.exit(code));
}

export const example = (text: string): string => `\nExample:\n  ${text}`;
