import { counted } from '../../text.ts';
import { unattendedHere } from './open.ts';

export async function retry(ids: string[], { all, discard }: { all?: boolean; discard?: boolean }): Promise<number> {
  if (ids.length > 0 === Boolean(all)) throw new Error('Give the ids that beavers status lists, or --all.');
  const { runs, runner } = await unattendedHere();
  const dead = await runs.inStates(['dead']);
  const named = ids.map((given) => {
    const [only, ...others] = dead.filter(({ id }) => id.startsWith(given.trim().toLowerCase()));
    if (!only || others.length > 0 || !given.trim())
      throw new Error(`"${given}" does not name one dead letter. See them with: beavers status`);
    return only;
  });
  let moved = 0;
  for (const run of all ? dead : named) {
    if (
      run.state.is === 'dead' &&
      (await runner.redirect(run, discard ? { is: 'done', discarded: true } : run.state.was))
    )
      moved++;
  }
  console.log(`${discard ? 'Discarded' : 'Queued again:'} ${counted(moved, 'dead letter')}.`);
  return 0;
}
