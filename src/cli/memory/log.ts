import { changeBlocks } from '../../memory/announcer.ts';
import { moment } from '../../text.ts';
import { memoryHere } from './open.ts';

export async function log(options: { count: string }): Promise<number> {
  const count = Number(options.count);
  if (!Number.isInteger(count) || count < 1)
    throw new Error(`--count is "${options.count}". Give a whole number from 1 up.`);
  const { history, outbox, takeEdits } = await memoryHere();
  await takeEdits();

  let shown = 0;
  for await (const entry of history.log()) {
    if (entry.first) continue;
    const title = moment(entry.at);
    const blocks = await changeBlocks(history, entry, entry);
    await outbox.show({ channel: 'owner' }, entry.commit, { title, blocks });
    if (++shown === count) break;
  }
  if (shown === 0) console.log('Nothing has been written to memory yet.');
  return 0;
}
