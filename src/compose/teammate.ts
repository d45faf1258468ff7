import { ping } from '../../adapters/http/ping.ts';
import type { Chat } from '../../ports/chat.ts';
import type { ChatContext } from '../../ports/chat-context.ts';
import type { Config } from '../config.ts';
import { composeChanges, composeCoder, composeSandboxes } from './changes.ts';
import { composeExtensions } from './extensions.ts';
import type { Reading } from './reading.ts';
import { composeShared, type Storage } from './storage.ts';
import { composeWatchers } from './watching.ts';

async function composeModels(config: Config) {
  const { connectModel } = await import('../../adapters/models/index.ts');
  const front = await connectModel(config.model('BEAVERS_MODEL'));
  const other = async (settings: ReturnType<Config['model']>) =>
    settings.name === front.name ? front : connectModel(settings);
  return {
    front,
    coder: await other(config.model('BEAVERS_CODER_MODEL')),
    curator: await other(config.model('BEAVERS_CURATOR_MODEL')),
  };
}

export async function composeTeammate(
  config: Config,
  reading: Reading,
  storage: Storage,
  { chat, context }: { chat: Chat; context: ChatContext },
  approvers: string[],
) {
  const shelf = (await composeShared(config, reading))?.shelf;
  const [models, sandboxes, changes, { assembleTeammate }, notes] = await Promise.all([
    composeModels(config),
    composeSandboxes(config, reading),
    composeChanges(config, reading, shelf),
    import('../teammate.ts'),
    import('./memory.ts').then(({ composeNotes }) => composeNotes(config, reading, storage.origin)),
  ]);
  const teammate = assembleTeammate({
    ...{ ...reading, ...storage, ...changes, chat, context, models, sandboxes, approvers, ping },
    ...(await composeWatchers(config, reading, storage)),
    policy: config.policy,
    extensions: await composeExtensions(config, reading),
    concurrency: config.concurrency(),
    coder: await composeCoder(config, reading, models.coder),
    notes,
    poll: reading.github?.poll,
  });
  return { teammate, models };
}
