import type { Coder } from '../../ports/coder.ts';
import type { Cli } from './cli.ts';
import { runFolders } from './folders.ts';
import { install } from './install.ts';
import { CliRun } from './run.ts';
import type { CoderSettings } from './settings.ts';
import { untilAborted } from './waiting.ts';

/** The CLI runs on the host with none of its own tools, so its key never enters a sandbox. Only commands do. */
export function cliCoder(cli: Cli, settings: CoderSettings): Coder {
  const folders = runFolders(cli, settings);

  async function readyProgram(): Promise<string> {
    cli.check();
    return install(cli.pin, settings);
  }

  return {
    async prepare() {
      await folders.removeAbandoned();
      await readyProgram();
    },

    begin: (assignment) =>
      new CliRun(assignment, settings, async (parts, stopped) => {
        const program = await untilAborted(readyProgram(), stopped);
        const { path: folder, release } = await folders.claim(stopped);
        try {
          stopped.throwIfAborted();
          const session = await cli.start({ ...parts, program, folder });
          return {
            send: session.send,
            salvage: () => cli.salvage?.(folder),
            close: () => session.close().finally(release),
          };
        } catch (error) {
          await release();
          throw error;
        }
      }),
  };
}
