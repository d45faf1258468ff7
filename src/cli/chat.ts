import { createInterface } from 'node:readline/promises';
import { confirm, hasTerminal } from './confirm.ts';
import { note, openSession, type SessionOptions } from './terminal-session.ts';

const INTERRUPTED = 130;

export async function chat(options: SessionOptions): Promise<number> {
  const session = await openSession(options);
  const interactive = hasTerminal();
  const lines = createInterface({
    input: process.stdin,
    output: interactive ? process.stdout : undefined,
    prompt: '› ',
  });
  let open = true;
  lines.on('close', () => {
    open = false;
  });
  lines.on('SIGINT', () => process.exit(INTERRUPTED));

  async function approve(): Promise<boolean> {
    if (interactive && (await confirm('Run this work order?', { reader: lines }))) return true;
    note(interactive ? 'The order was not run.' : 'The order was not run: there is no terminal to approve it in.');
    return false;
  }

  if (interactive) note(`Ask about ${session.repositories.join(', ')}, or for a change. Ctrl-D ends the chat.`);
  lines.prompt();
  for await (const line of lines) {
    const text = line.trim();
    if (/^\/?(exit|quit)$/i.test(text)) break;
    if (text) await session.request(text, approve);
    if (open) lines.prompt();
  }
  await session.close();
  return 0;
}
