import type { Log } from '../ports/log.ts';
import type { Redactor } from './secrets/redactor.ts';
import { oneLine } from './secrets/sanitise.ts';
import { messageOf } from './text.ts';

/** One line an entry, so that no logged text can pose as an entry of its own. Only a server informs: a command's output is its result. */
export function consoleLog(redactor: Redactor, serving = false): Log {
  // Twice, since making one line of a text can both disguise a secret and reveal one.
  const clean = (text: string) => redactor.redactNow(oneLine(redactor.redactKnown(text)));
  const entry = (text: string) => `${new Date().toISOString()} ${clean(text)}\n`;
  return {
    info: (message) => serving && process.stdout.write(entry(message)),
    warn: (message, error) => process.stderr.write(entry(`Warning: ${message}${error ? `: ${messageOf(error)}` : ''}`)),
  };
}
