import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { ROOT } from './beavers.ts';

export const KEYS = { enter: '\r', down: '\x1b[B', clear: '\x15', interrupt: '\x03' };

/** Runs the real command in a pseudo-terminal, which util-linux's `script` makes. */
export function inTerminal(args, { env, cwd }) {
  const command = `stty cols 200 rows 50; exec '${process.execPath}' '${join(ROOT, 'bin/beavers.js')}' ${args.join(' ')}`;
  const child = spawn('script', ['--quiet', '--return', '--command', command, '/dev/null'], {
    env: { ...env, TERM: 'xterm', SHELL: '/bin/sh' },
    cwd,
  });
  onTestFinished(() => child.kill());
  let output = '';
  let seen = 0;
  child.stdout.setEncoding('utf8').on('data', (chunk) => {
    output += chunk;
  });
  const screen = () => stripVTControlCharacters(output);

  /** Waits for words that come after the last ones waited for. */
  async function sees(words) {
    await expect.poll(() => screen().slice(seen)).toContain(words);
    seen = screen().indexOf(words, seen) + words.length;
  }
  const press = (keys) => child.stdin.write(keys);
  return {
    ...{ screen, sees, press },
    exited: once(child, 'close').then(([code]) => code),
    async answer(question, keys = '') {
      await sees(question);
      press(keys + KEYS.enter);
    },
  };
}
