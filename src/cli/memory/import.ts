import { importNotes } from '../../memory/import.ts';
import { describeRefused } from '../../memory/screen.ts';
import { oneLine } from '../../secrets/sanitise.ts';
import { counted, shortCommit } from '../../text.ts';
import { progressLine } from '../note.ts';
import { memoryHere } from './open.ts';

export async function importFolder(folder: string, options: { into?: string; dryRun?: boolean }): Promise<number> {
  const memory = await memoryHere();
  const progress = progressLine();
  const onProgress = (done: number, total: number) => progress.show({ stage: 'screening', done, total });
  const { into, commit, taken, unchanged, refused } = await importNotes(memory, {
    folder,
    ...options,
    onProgress,
  }).finally(progress.end);

  if (commit) await memory.announce();
  for (const file of refused) console.log(`Refused ${await describeRefused(file, memory.redactor)}`);
  if (taken + unchanged === 0)
    throw new Error(`Nothing was imported: ${folder} holds no Markdown file that memory can take.`);
  const rest = `${unchanged > 0 ? `, ${unchanged} unchanged` : ''}${refused.length > 0 ? `, ${refused.length} refused` : ''}`;
  console.log(
    `${options.dryRun ? 'Would import' : 'Imported'} ${counted(taken, 'note')} into ${oneLine(into)}${rest}.`,
  );
  if (commit) console.log(`To take it back: beavers memory undo ${shortCommit(commit)}`);
  return 0;
}
