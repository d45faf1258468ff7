import type { Log } from '../../ports/log.ts';
import type { NoteHistory } from '../../ports/note-history.ts';
import type { Steps } from '../runs/runner.ts';
import { type CuratorParts, curate } from './curator.ts';
import { outcomeOf } from './outcome.ts';
import { asksOfMemory, asksToForget } from './requests.ts';

const ATTEMPTS = 3;

export const curationSteps = (parts: CuratorParts & { history: NoteHistory; log: Log }): Pick<Steps, 'curating'> => ({
  async curating(run, { emit, attempt }) {
    // Kept work repeats the trigger of a run that has had its turn. Nothing is learned from a program.
    if (!run.admitted || run.trigger.automated || run.trigger.origin === 'api') return { is: 'done' };
    const problems = await curate(parts, run, emit).catch((error: Error) => {
      if (attempt < ATTEMPTS) throw error;
      parts.log.warn('The curator gave up', error);
      const { text } = run.trigger;
      const problem = { error: new Error(`${error.message} Please tell me again.`), forgetting: asksToForget(text) };
      return asksOfMemory(text) ? [problem] : [];
    });
    const message = await outcomeOf(parts.history, run, problems, !(await parts.scopes.toWrite(run.trigger)).shared);
    return message ? { is: 'telling', slot: 'memory', message } : { is: 'done' };
  },
});
