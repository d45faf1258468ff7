import type { Checkout } from '../../../ports/change.ts';
import { checkOut, gitInside } from './checkout.ts';
import { imageFor } from './image.ts';
import { Workspace, type WorkspaceParts } from './workspace.ts';

export interface Opening {
  /** Each checkout, with the commit that it should hold. */
  at: [Checkout, commit: string][];
  /** No command runs past this time, and the sandbox dies soon after. */
  deadline: number;
  signal: AbortSignal;
}

const GRACE_MS = 30_000;

/** A new sandbox with the commits checked out and set up, from the warm pool where it can be. */
export async function openWorkspace(parts: WorkspaceParts, opening: Opening): Promise<Workspace> {
  const image = await imageFor(parts.staging, opening.at, parts.clock.now());
  let keepingFailed = false;
  const first = await start(parts, opening, image, async (workspace) => {
    if (workspace.sandbox.warm) return moveOn(parts, workspace, opening);
    await setUp(parts, workspace, opening);
    // Only base branches make images, so nothing that a coder wrote reaches a later run.
    if (workspace.unready.size > 0 || opening.at.some(([{ baseCommit }, commit]) => commit !== baseCommit)) return;
    await workspace.sandbox.keepAs(image).catch((error) => {
      keepingFailed = true;
      parts.log.warn('A set-up was not kept for next time', error);
    });
  });
  // A set-up may fail only because it has run before, so only a failure from nothing counts.
  if (!keepingFailed && !(first.sandbox.warm && first.unready.size > 0)) return first;
  await first.close();
  return start(parts, opening, undefined, (workspace) => setUp(parts, workspace, opening));
}

async function start(
  parts: WorkspaceParts,
  opening: Opening,
  image: string | undefined,
  furnish: (workspace: Workspace) => Promise<void>,
): Promise<Workspace> {
  opening.signal.throwIfAborted();
  const lifetimeMs = Math.max(opening.deadline - parts.clock.now(), 0) + GRACE_MS;
  const workspace = new Workspace(parts, await parts.sandboxes.start({ image, lifetimeMs }), opening);
  try {
    await furnish(workspace);
    return workspace;
  } catch (error) {
    await workspace.close();
    throw error;
  }
}

async function setUp({ staging }: WorkspaceParts, workspace: Workspace, { at }: Opening): Promise<void> {
  await Promise.all(at.map(([checkout, commit]) => checkOut(workspace.sandbox, staging, checkout, { commit })));
  for (const [checkout] of at) await workspace.prepare(checkout, [checkout.recipe.install, checkout.recipe.setup]);
}

/** Brings an image's checkouts to the commits. What their set-up built from the old ones must not be left to be tested. */
async function moveOn({ staging }: WorkspaceParts, workspace: Workspace, { at }: Opening): Promise<void> {
  const { sandbox } = workspace;
  const moves = await Promise.all(
    at.map(async ([checkout, commit]) => {
      const have = /^[0-9a-f]+$/m.exec(await gitInside(sandbox, checkout, ['git rev-parse HEAD']))?.[0] ?? commit;
      return { checkout, commit, have };
    }),
  );
  if (moves.every(({ commit, have }) => commit === have)) return;

  // All of them, since one repository's set-up may build on another's files.
  const commands = await Promise.all(
    moves.map(async ({ checkout, commit, have }) => {
      const { refresh, setup } = checkout.recipe;
      const changed = await staging.changedFiles(checkout.stage, have, commit).catch(() => undefined);
      const keeps = refresh !== undefined && changed?.every(({ path }) => !/(^|\/)package\.json$/.test(path));
      const clean = `git clean -ffdxq${keeps ? ' --exclude=node_modules' : ''}`;
      await checkOut(sandbox, staging, checkout, { commit, have, afterwards: clean });
      return { checkout, command: keeps ? refresh : setup };
    }),
  );
  for (const { checkout, command } of commands) await workspace.prepare(checkout, [command]);
}
