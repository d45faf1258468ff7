import { quote } from '../sandboxing/quote.ts';
import { Commands, type News } from './commands.ts';
import type { Confinement } from './confinement.ts';
import type { Layout } from './folders.ts';
import type { OpenSandbox, Plan } from './protocol.ts';
import { putIn, takeOut } from './transfers.ts';

const CHORE = { cwd: '.', timeoutMs: 120_000, keepBytes: 0 };

export function openSandbox({ limits }: Plan, layout: Layout, confinement: Confinement, news?: News): OpenSandbox {
  const commands = new Commands(layout.commands, confinement, limits, news);
  let keeping: Promise<unknown> = Promise.resolve();
  let transfers = 0;

  /** The files move while they are being kept, so everything else waits for that. */
  function afterKeeping<Args extends unknown[], Result>(action: (...args: Args) => Promise<Result>) {
    return (...args: Args) => keeping.then(() => action(...args));
  }

  function counted(transfer: Promise<void>): Promise<void> {
    transfers++;
    return transfer.finally(() => transfers--);
  }

  return {
    run: afterKeeping((command, options) => commands.run(command, options)),
    serve: afterKeeping((command, cwd) => commands.serve(command, cwd)),
    takeOut: afterKeeping((...args) => counted(takeOut(confinement.files, ...args))),
    putIn: afterKeeping((hostFile, name) =>
      // A command deletes the folder, because only inside is it safe to walk what other commands can change.
      counted(putIn(confinement.files, hostFile, name, () => commands.run(`rm -rf -- ${quote(name)}`, CHORE))),
    ),
    keepAs(image) {
      const kept = keeping.then(() => {
        if (commands.idle && transfers === 0) return confinement.keepAs(image);
        throw new Error('A sandbox cannot be kept while a command or a service is running in it.');
      });
      keeping = kept.catch(() => {});
      return kept;
    },
  };
}
