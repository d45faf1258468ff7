import { spawnSync } from 'node:child_process';
import { release } from 'node:os';
import { join } from 'node:path';
import { limitLine } from '../sandboxing/limit-line.ts';
import { quote } from '../sandboxing/quote.ts';
import { confiningOptions, INSIDE, USER, writeAccounts } from './bubblewrap.ts';
import { type Confinement, MAX_BLOCKED_HOSTS_NAMED } from './confinement.ts';
import { DiskUsage } from './disk-usage.ts';
import type { Layout } from './folders.ts';
import { commandVariables, furnishHome } from './furnish.ts';
import type { Gateway } from './gateway/index.ts';
import { startHolder } from './holder.ts';
import { watchLimits } from './limits.ts';
import type { Plan } from './protocol.ts';
import { openProxy, PROXY, PROXY_VARIABLES } from './proxy.ts';
import { runScript } from './shell.ts';
import { Tree } from './tree.ts';

/** A job yields to the helper that watches it, and is the kernel's first choice if the machine runs out of memory. */
const STEP_BACK = '{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null; exec nice -n 5';

/** A service's process 1 stays, so that what went to the background does too. */
const STAY = 'while :; do sleep 86400; done';

const THREADS_PER_PROCESS = 8;

/** One holder for the sandbox, and below it one bubblewrap for each command or service. */
export async function confine(
  plan: Plan,
  layout: Layout,
  gateway: Gateway | undefined,
  die: (cause?: string) => void,
): Promise<Confinement> {
  const {
    limits,
    programs: { bwrap = 'bwrap' },
  } = plan;
  process.chdir(layout.folder);
  writeAccounts(layout);
  const help = spawnSync(bwrap, ['--help'], { encoding: 'utf8' }).stdout ?? '';
  // A connection does not say which command made it, so all that are running hear of a refusal.
  const blockedLists = new Set<Set<string>>();
  const relays = await openProxy(plan, gateway, (endpoint) => {
    for (const blocked of blockedLists) if (blocked.size < MAX_BLOCKED_HOSTS_NAMED) blocked.add(endpoint);
  });
  const holder = await startHolder(bwrap, layout, relays, () => die());
  const tree = new Tree(holder, layout);
  const warm = plan.image !== undefined && (await tree.startFrom(plan.image));
  if (!warm) furnishHome(layout.home, plan.registries, INSIDE.home, PROXY);
  const watcher = watchLimits({
    holder,
    limits,
    proc: holder.reach('/proc'),
    disk: new DiskUsage(layout.folder, limits.diskMb, () => tree.addedBytes()),
    onRunaway: () => die(`it kept writing to a full disk. ${limitLine('diskMb', limits).slice(0, -1)}`),
  });
  const env = {
    ...commandVariables(plan, INSIDE),
    ...gateway?.trustVariables(INSIDE.commands),
    ...PROXY_VARIABLES,
    LANG: 'C.UTF-8',
    TMPDIR: INSIDE.tmp,
    USER: USER.name,
  };

  return {
    warm,
    workspace: INSIDE.workspace,
    files: holder.reach(layout.files),
    async launch({ id, cwd, onOutput }) {
      const command = runScript(join(INSIDE.commands, id), cwd, env, capThreads(limits.processes));
      const words = [
        bwrap,
        ...confiningOptions(plan, layout, help),
        '/bin/bash',
        '-c',
        onOutput ? command : `${command}; ${STAY}`,
      ];
      const script = `${STEP_BACK} ${words.map(quote).join(' ')} ${onOutput ? '' : '&>/dev/null'}`;
      const job = holder.start(script, onOutput ?? (() => {}));
      const blocked = new Set<string>();
      blockedLists.add(blocked);
      return {
        kill: job.kill,
        ended: watcher.follow(job, !onOutput).then((end) => {
          blockedLists.delete(blocked);
          return { ...end, blockedHosts: [...blocked] };
        }),
      };
    },
    keepAs: (image) => tree.keepAs(image),
    close() {
      watcher.stop();
      return holder.close();
    },
  };
}

/** Bounds what can start between two looks. The kernel exempts root, and before 5.14 counted all of a user's threads. */
function capThreads(processes: number): string[] {
  const countsPerNamespace = release().localeCompare('5.14', 'en', { numeric: true }) >= 0;
  return countsPerNamespace ? [`ulimit -u ${processes * THREADS_PER_PROCESS} 2>/dev/null`] : [];
}
