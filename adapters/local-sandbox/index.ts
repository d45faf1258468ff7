import type { Sandbox, Sandboxes, SandboxRequest } from '../../ports/sandbox.ts';
import { askRegistries } from '../sandboxing/registries.ts';
import { layoutOf, newFolderPath, removeAbandonedFolders } from './folders.ts';
import { forkHelper } from './helper-process.ts';
import { explainFailure, requirePrograms } from './requirements.ts';
import { takeOut } from './take-out.ts';
import { findToolchains } from './toolchains.ts';
import { type ViewSettings, viewOfHost } from './view.ts';

interface LocalSandboxSettings extends ViewSettings {
  /** Hosts to open besides the package registries: `name`, `name:port` or `*.domain`. */
  hosts: string[];
}

const FIRST_COMMAND = { cwd: '.', timeoutMs: 30_000, keepBytes: 2000 };
const CHECK_LIFETIME_MS = 60_000;

const surveyHost = () => Promise.all([findToolchains(), askRegistries()]);

/** Sandboxes on this machine: bubblewrap on Linux, the system's own on macOS. */
export function localSandboxes(settings: LocalSandboxSettings): Sandboxes {
  let survey: ReturnType<typeof surveyHost> | undefined;
  let checked: Promise<void> | undefined;

  async function start({ fill, lifetimeMs }: SandboxRequest): Promise<Sandbox> {
    const programs = requirePrograms();
    void removeAbandonedFolders(settings.home);
    const folder = newFolderPath(settings.home);
    const { workspace } = layoutOf(folder);
    const helper = forkHelper(folder, lifetimeMs, programs);
    try {
      survey ??= surveyHost();
      const [toolchains, registries] = await survey;
      const view = viewOfHost(settings, toolchains, programs);
      await helper.call('open', { programs, view, registries, hosts: settings.hosts });
      await fill(workspace);
      // Namespaces are first made by a command. Unless one runs now, a broken host looks like a failing test suite.
      const first = await helper.call('run', { command: 'true', options: FIRST_COMMAND });
      if (first.exitCode !== 0) throw new Error(explainFailure(first.output));
    } catch (error) {
      await helper.end();
      throw error;
    }
    return {
      run: (command, options) => helper.call('run', { command, options }),
      async takeOut(path, hostFile, maxBytes) {
        helper.assertAlive();
        await takeOut(workspace, path, hostFile, maxBytes);
      },
      kill: helper.end,
    };
  }

  function check(): Promise<void> {
    checked ??= start({ fill: async () => {}, lifetimeMs: CHECK_LIFETIME_MS }).then(
      (sandbox) => sandbox.kill(),
      (error: unknown) => {
        checked = undefined;
        throw error;
      },
    );
    return checked;
  }

  return { check, start };
}
