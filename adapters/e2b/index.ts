import type { Sandbox, Sandboxes, SandboxRequest } from '../../ports/sandbox.ts';
import { commonVariables } from '../sandboxing/furnishings.ts';
import { askRegistries } from '../sandboxing/registries.ts';
import { remembered } from '../sandboxing/remembered.ts';
import { type Conditions, run, serve } from './commands.ts';
import { pruneSnapshots, snapshotOf } from './images.ts';
import { openInstallation } from './installation.ts';
import { reapSandboxes } from './leases.ts';
import { createMachine } from './machine.ts';
import { assertUsable, networkPolicy } from './network.ts';
import { prepare } from './prepare.ts';
import { connect, hasStatus } from './service.ts';
import { type E2BSettings, withDefaults } from './settings.ts';
import { putIn, takeOut } from './transfers.ts';

const CHECK_LIFETIME_MS = 120_000;
const SNAPSHOT_TIMEOUT_MS = 300_000;

/** Sandboxes in E2B's virtual machines. */
export function e2bSandboxes(given: E2BSettings): Sandboxes {
  const settings = withDefaults(given);
  const { home, hosts, limits, locks, template, sources } = settings;
  for (const source of sources) assertUsable(source);
  const service = connect(settings);
  const findInstallation = remembered(() => openInstallation(home, locks));
  const surveyHost = remembered(async () => {
    const registries = await askRegistries(home, sources);
    return { registries, networkSettings: networkPolicy(registries, hosts) };
  });

  async function start({ image, lifetimeMs }: SandboxRequest): Promise<Sandbox> {
    const [installation, { registries, networkSettings }] = await Promise.all([findInstallation(), surveyHost()]);
    const snapshotFor = (name: string) => snapshotOf(installation, name, { template, hosts, registries });
    const snapshot = image === undefined ? undefined : snapshotFor(image);
    const network = await networkSettings();
    const create = (from: string) => createMachine({ service, settings, installation }, from, network, lifetimeMs);
    const fail = (error: unknown) => Promise.reject(service.explain(error, 'start a sandbox'));

    const restored = snapshot?.isKnown()
      ? await create(snapshot.name).catch((error: unknown) => (hasStatus(error, 404) ? undefined : fail(error)))
      : undefined;
    const warm = restored !== undefined;
    const machine = restored ?? (await create(template).catch(fail));
    const conditions: Conditions = { limits, variables: commonVariables(registries), diskBaseline: 0 };
    const kill = () => machine.end('it was killed');
    try {
      if (warm) snapshot?.markUsed();
      conditions.diskBaseline = await prepare(machine, template, registries, warm);
    } catch (error) {
      await kill();
      throw error;
    }

    let commandsAlive = 0;
    return {
      warm,
      run(command, options) {
        commandsAlive++;
        return run(machine, conditions, command, options).finally(() => commandsAlive--);
      },
      serve(command, cwd) {
        commandsAlive++;
        return serve(machine, conditions, command, cwd);
      },
      async putIn(hostFile, name) {
        const size = await putIn(machine, hostFile, name);
        conditions.diskBaseline += size;
      },
      takeOut: (path, hostFile, maxBytes) => takeOut(machine, path, hostFile, maxBytes),
      async keepAs(newImage) {
        machine.assertAlive();
        // A snapshot holds processes too, and they would wake in every later sandbox.
        if (commandsAlive > 0) throw new Error('An image cannot be kept while a command or a service is running.');
        const { name, markUsed, forget } = snapshotFor(newImage);
        // First, or a reaping in between would delete the snapshot as never used.
        markUsed();
        await locks
          .hold('e2b-snapshot', () =>
            machine.use('keep an image', (vm, signal) =>
              vm.createSnapshot({ name, signal, requestTimeoutMs: SNAPSHOT_TIMEOUT_MS }),
            ),
          )
          .catch(async (error) => {
            // E2B may still take the snapshot, and it would hold whatever the sandbox had done by then.
            forget();
            await kill();
            throw error;
          });
      },
      kill,
    };
  }

  async function reap(): Promise<void> {
    const installation = await findInstallation();
    try {
      await reapSandboxes(service, installation, locks);
      await pruneSnapshots(service, installation);
    } catch (error) {
      throw service.explain(error, 'remove old sandboxes and images');
    }
  }

  return { start, reap, check: remembered(async () => (await start({ lifetimeMs: CHECK_LIFETIME_MS })).kill()) };
}
