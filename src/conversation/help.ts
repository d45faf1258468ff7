import type { Message } from '../../ports/message.ts';
import { bold, code, facts, line } from './message.ts';

export function helpMessage(repositories: string[]): Message {
  const names = repositories.flatMap((name, index) => [index > 0 ? ', ' : '', code(name)]);
  return {
    blocks: [
      line('I answer from your repositories, and make changes that code checks.'),
      facts([
        ['Ask', 'about code, history, pull requests, issues, CI or deployments. I cite the lines that I read.'],
        [
          'Change',
          'say what you want. I write a work order, and once it is approved you get the change and a receipt.',
        ],
        ['Plan', 'say ', bold('plan this'), ' for cited steps, with nothing changed.'],
        ['Remember', 'tell me a lasting fact. My owner sees every change to my memory.'],
        ['Steer', 'reply in the thread while I work, or say ', bold('stop'), '.'],
      ]),
      facts([['Repositories here', ...(names.length > 0 ? names : ['none'])]]),
    ],
  };
}
