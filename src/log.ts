import type { Log } from '../ports/log.ts';
import type { Redactor } from './secrets/redactor.ts';
import { oneLine } from './secrets/sanitise.ts';
import { messageOf } from './text.ts';

/** One line an entry, so that no logged text can pose as an entry of its own. */
export function consoleLog(redactor: Redactor): Log {
  const entry = (text: string) => `${new Date().toISOString()} ${redactor.redactNow(oneLine(text))}\n`;
  return {
    info: (message) => process.stdout.write(entry(message)),
    warn: (message, error) => process.stderr.write(entry(`Warning: ${message}${error ? `: ${messageOf(error)}` : ''}`)),
  };
}
