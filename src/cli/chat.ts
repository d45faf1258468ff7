import { createInterface } from 'node:readline/promises';
import { hasTerminal } from './confirm.ts';
import { note } from './note.ts';
import { openTeammate, type TerminalOptions } from './terminal-teammate.ts';

export async function chat(options: TerminalOptions): Promise<number> {
  const teammate = await openTeammate(options);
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
  lines.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));

  if (interactive)
    note(
      `Ask about ${teammate.repositories.join(', ')}, or for a change. Ctrl-C stops a request, and Ctrl-D ends the chat.`,
    );
  lines.prompt();
  for await (const line of lines) {
    const text = line.trim();
    if (/^\/?(exit|quit)$/i.test(text)) break;
    if (text) await teammate.request(text, lines);
    if (open) lines.prompt();
  }
  await teammate.close();
  return 0;
}
