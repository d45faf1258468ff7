import { confirm, hasTerminal } from './confirm.ts';
import { note, openSession, type SessionOptions } from './terminal-session.ts';

export async function ask(question: string, options: SessionOptions & { yes?: boolean }): Promise<number> {
  if (!question.trim()) throw new Error('The question is empty. Example: beavers ask "Where are retries configured?"');
  const session = await openSession(options);
  const succeeded = await session.request(question.trim(), async () => {
    if (options.yes || (hasTerminal() && (await confirm('Run this work order?')))) return true;
    note(
      hasTerminal()
        ? 'The order was not run.'
        : 'The order was not run: there is no terminal to approve it in. Add --yes to run it.',
    );
    return false;
  });
  await session.close();
  return succeeded ? 0 : 1;
}
