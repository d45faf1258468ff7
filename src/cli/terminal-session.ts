import { styleText } from 'node:util';
import type { RunEvent } from '../../ports/run.ts';
import { composeTerminal, repositoriesHere } from '../compose.ts';
import { Config } from '../config.ts';
import { oneLine } from '../secrets/sanitise.ts';

export interface SessionOptions {
  repo?: string;
}

export const note = (text: string): void => {
  process.stderr.write(`${styleText('dim', text, { stream: process.stderr })}\n`);
};

function showProgress(event: RunEvent): void {
  if (event.type === 'step') note(`${event.text}…`);
  if (event.type === 'tool-start' && process.stderr.isTTY && event.name !== 'edit_memory') {
    note(oneLine(`· ${event.name} ${event.input}`).slice(0, (process.stderr.columns || 80) - 1));
  }
}

/** What `ask` and `chat` share: the same teammate as in Slack, one request at a time. */
export async function openSession({ repo }: SessionOptions) {
  const config = new Config(process.env);
  const list = repo ? config.repositories(repo) : await repositoriesHere(config);
  const { teammate, terminal } = await composeTerminal(config, list);

  return {
    repositories: [...list.hosted, ...list.folders.map(({ name }) => name)],
    close: teammate.stop,

    /** Resolves when all is done, the curator included. False if the request failed or its change was not published. */
    async request(text: string, approve: () => Promise<boolean>): Promise<boolean> {
      const done = Promise.withResolvers<void>();
      let succeeded = true;
      const unsubscribe = teammate.events.subscribe((_run, event) => {
        showProgress(event);
        if (event.type === 'failure' || (event.type === 'receipt' && !event.published)) succeeded = false;
        if (event.type !== 'state') return;
        if (event.state === 'done') done.resolve();
        if (event.state === 'waiting') {
          approve()
            .then((approved) => teammate.inbox.press(terminal.press(approved ? 'approve' : 'reject')))
            .catch(done.reject);
        }
      });
      await teammate.inbox.accept(terminal.trigger(text));
      await done.promise.finally(unsubscribe);
      await teammate.announceMemory();
      return succeeded;
    },
  };
}
