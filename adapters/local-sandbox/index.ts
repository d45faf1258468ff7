import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Sandbox, Sandboxes, SandboxLimits, SandboxRequest } from '../../ports/sandbox.ts';
import { assertImageName, assertPlainName } from '../sandboxing/names.ts';
import { askRegistries } from '../sandboxing/registries.ts';
import { INSIDE, layoutOf, newFolderPath, removeAbandonedFolders, removeFolder } from './folders.ts';
import { forkHelper } from './helper-process.ts';
import { putIn } from './put-in.ts';
import { explainFailure, requirePrograms } from './requirements.ts';
import { takeOut } from './take-out.ts';
import { findToolchains } from './toolchains.ts';
import { type ViewSettings, viewOfHost } from './view.ts';

interface LocalSandboxSettings extends ViewSettings {
  /** Hosts to open besides the package registries: `name`, `name:port` or `*.domain`. */
  hosts: string[];
  limits: SandboxLimits;
}

const FIRST_COMMAND = { cwd: '.', timeoutMs: 30_000, keepBytes: 2000 };
const CHECK_LIFETIME_MS = 60_000;

const copy = (...paths: string[]) => promisify(execFile)('cp', ['-a', ...paths]);
const surveyHost = () => Promise.all([findToolchains(), askRegistries()]);

/** Sandboxes on this machine: bubblewrap on Linux, the system's own on macOS. */
export function localSandboxes(settings: LocalSandboxSettings): Sandboxes {
  let survey: ReturnType<typeof surveyHost> | undefined;
  let checked: Promise<void> | undefined;

  async function start({ image, lifetimeMs }: SandboxRequest): Promise<Sandbox> {
    if (image !== undefined) assertImageName(image);
    const images = join(settings.home, 'warm');
    const warm = image !== undefined && existsSync(join(images, image));
    const programs = requirePrograms();
    void removeAbandonedFolders(settings.home);
    const folder = newFolderPath(settings.home);
    const { workspace, home } = layoutOf(folder);
    const helper = forkHelper(folder, lifetimeMs, programs);
    try {
      survey ??= surveyHost();
      const [toolchains, registries] = await survey;
      const view = viewOfHost(settings, toolchains, programs);
      await helper.call('open', { programs, view, registries, hosts: settings.hosts });
      if (warm) await copy(join(images, image, 'work'), join(images, image, 'home'), folder);
      // Namespaces are first made by a command. Unless one runs now, a broken host looks like a failing test suite.
      const first = await helper.call('run', { command: 'true', options: FIRST_COMMAND });
      if (first.exitCode !== 0) throw new Error(explainFailure(first.output));
    } catch (error) {
      await helper.end();
      throw error;
    }
    return {
      run: (command, options) => helper.call('run', { command, options }),
      warm,
      async serve(command, cwd) {
        helper.assertAlive();
        helper.call('run', { command, options: { cwd, timeoutMs: lifetimeMs, keepBytes: 0 } }).catch(() => {});
      },
      async putIn(hostFile, name) {
        helper.assertAlive();
        assertPlainName(name);
        const command = `rm -rf -- '${name.replaceAll("'", `'\\''`)}'`;
        await putIn(workspace, hostFile, name, () => helper.call('run', { command, options: FIRST_COMMAND }));
      },
      async keepAs(name) {
        helper.assertAlive();
        assertImageName(name);
        if (!INSIDE) return;
        await mkdir(images, { recursive: true, mode: 0o700 });
        const draft = await mkdtemp(join(images, 'draft-'));
        await copy(workspace, home, draft);
        await rename(draft, join(images, name)).catch(() => removeFolder(draft));
      },
      async takeOut(path, hostFile, maxBytes) {
        helper.assertAlive();
        await takeOut(workspace, path, hostFile, maxBytes);
      },
      kill: helper.end,
    };
  }

  function check(): Promise<void> {
    checked ??= start({ lifetimeMs: CHECK_LIFETIME_MS }).then(
      (sandbox) => sandbox.kill(),
      (error: unknown) => {
        checked = undefined;
        throw error;
      },
    );
    return checked;
  }

  return { check, start, reap: () => removeAbandonedFolders(settings.home) };
}
