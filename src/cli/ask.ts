import { openSession, type SessionOptions } from './terminal-session.ts';

export async function ask(question: string, options: SessionOptions): Promise<number> {
  if (!question.trim()) throw new Error('The question is empty. Example: beavers ask "Where are retries configured?"');
  const session = await openSession(options);
  return session.request(question.trim()).finally(session.close);
}
