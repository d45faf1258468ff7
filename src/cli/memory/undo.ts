import { LEFT_TO_UNDO, lastWrite, undo as undoCommit } from '../../memory/undo.ts';
import { shortCommit } from '../../text.ts';
import { memoryHere } from './open.ts';

export async function undo(given: string | undefined): Promise<number> {
  const memory = await memoryHere();
  // Before any edit on disk is taken in, or that edit would be the last write.
  const target = given === undefined ? await lastWrite(memory.history) : await memory.history.find(given.trim());
  if (!target) {
    throw new Error(
      given === undefined
        ? 'There is no write left to undo.'
        : `Memory has no commit "${given}". See them with: beavers memory log`,
    );
  }
  const commit = await undoCommit(memory, target, 'Undone in a terminal.');
  if (!commit) throw new Error(`Nothing of ${shortCommit(target.commit)} is ${LEFT_TO_UNDO}`);
  await memory.announce();
  console.log(`Undid ${shortCommit(target.commit)}. To bring it back: beavers memory undo ${shortCommit(commit)}`);
  return 0;
}
