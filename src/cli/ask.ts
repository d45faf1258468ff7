import { openTeammate, type TerminalOptions } from './terminal-teammate.ts';

export async function ask(question: string, options: TerminalOptions): Promise<number> {
  if (!question.trim()) throw new Error('The question is empty. Example: beavers ask "Where are retries configured?"');
  const teammate = await openTeammate(options);
  return teammate.request(question.trim()).finally(teammate.close);
}
