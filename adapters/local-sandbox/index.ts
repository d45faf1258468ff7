import { resolve } from 'node:path';
import type { PrivateSources } from '../../ports/package-source.ts';
import type { Sandbox, Sandboxes, SandboxLimits, SandboxRequest } from '../../ports/sandbox.ts';
import { askRegistries } from '../sandboxing/registries.ts';
import { remembered } from '../sandboxing/remembered.ts';
import { newFolderPath, removeAbandonedFolders } from './folders.ts';
import { forkHelper } from './helper-process.ts';
import { imageFolder, pruneImages } from './images.ts';
import { explainFailure, requirePrograms } from './requirements.ts';
import { findToolchains } from './toolchains.ts';
import { type ViewSettings, viewOfHost } from './view.ts';

interface LocalSandboxSettings extends ViewSettings, Partial<PrivateSources> {
  /** Hosts to open besides the package registries: `name`, `name:port` or `*.domain`. */
  hosts: string[];
  limits: SandboxLimits;
}

const RUN_A_PROGRAM = 'cd && echo true >can-run && chmod +x can-run && ./can-run && rm can-run';
const FIRST_COMMAND = { cwd: '.', timeoutMs: 30_000, keepBytes: 2000 };
const CHECK_LIFETIME_MS = 60_000;
const SURVEY_FRESH_MS = 10 * 60_000;

/** Sandboxes on this machine: bubblewrap on Linux, the system's own on macOS. */
export function localSandboxes(settings: LocalSandboxSettings): Sandboxes {
  const { home, hosts, limits, sources, credentials = {} } = settings;
  const surveyHost = () => Promise.all([findToolchains(), askRegistries(home, sources)]);
  let survey: ReturnType<typeof surveyHost> | undefined;
  let surveyedAt = 0;
  let hasRunCommand = false;

  async function start({ image, lifetimeMs }: SandboxRequest): Promise<Sandbox> {
    const programs = requirePrograms();
    const helper = forkHelper(newFolderPath(home), lifetimeMs);
    try {
      surveyedAt ||= Date.now();
      survey ??= surveyHost();
      const [toolchains, registries] = await survey;
      const host = { view: viewOfHost(settings, toolchains), registries };
      const plan = { ...host, programs, hosts, limits, credentials };
      const { warm } = await helper.call('open', {
        ...plan,
        image: image === undefined ? undefined : imageFolder(home, image, host),
      });
      if (!hasRunCommand) {
        // Some namespaces are first made by a command. Unless one runs now, a broken host looks like a failing test suite.
        const first = await helper.call('run', RUN_A_PROGRAM, FIRST_COMMAND);
        if (first.exitCode !== 0) throw new Error(explainFailure(first.output));
        hasRunCommand = true;
      }
      return {
        warm,
        run: (command, options) => helper.call('run', command, options),
        serve: (command, cwd) => helper.call('serve', command, cwd),
        putIn: (hostFile, name) => helper.call('putIn', resolve(hostFile), name),
        takeOut: (path, hostFile, maxBytes) => helper.call('takeOut', path, resolve(hostFile), maxBytes),
        keepAs: async (name) => helper.call('keepAs', imageFolder(home, name, host)),
        kill: helper.end,
      };
    } catch (error) {
      await helper.end();
      throw error;
    }
  }

  const check = remembered(async () => (await start({ lifetimeMs: CHECK_LIFETIME_MS })).kill());

  async function reap(): Promise<void> {
    await removeAbandonedFolders(home);
    await pruneImages(home);
    // Asking the host's tools can take a second or two, so it is done again here, where no start waits for it.
    if (survey && Date.now() - surveyedAt > SURVEY_FRESH_MS) {
      surveyedAt = Date.now();
      survey = Promise.resolve(await surveyHost());
    }
  }

  return { check, start, reap };
}
