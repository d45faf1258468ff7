import type { SandboxLimits } from '../../ports/sandbox.ts';
import type { DiskUsage } from './disk-usage.ts';
import type { HeldJob, Holder } from './holder.ts';
import { type Process, processUsage, sum } from './process-usage.ts';

const INTERVAL_MS = 250;

/** With many processes a look takes longer, and then comes less often. */
const REST_PER_WORK = 20;
const MAX_INTERVAL_MS = 1000;

const HOLDER_PID = 1;

interface Watched {
  job: HeldJob;
  isService: boolean;
  passed: Set<keyof SandboxLimits>;
}

interface Watch {
  holder: Holder;
  /** The sandbox's own /proc. */
  proc: string;
  disk: DiskUsage;
  limits: SandboxLimits;
  onRunaway(): void;
}

/** Without a cgroup nothing enforces a limit on a group of processes, so this looks, and ends what has passed one. */
export function watchLimits({ holder, proc, disk, limits, onRunaway }: Watch) {
  const usage = processUsage(proc);
  const watched = new Set<Watched>();
  let timer = setTimeout(look, INTERVAL_MS);
  /** Ended jobs may still be writing, and a count would blame the wrong one. */
  const isStoppingWriters = () => [...watched].some(({ passed }) => passed.has('diskMb'));

  function look(): void {
    const startedAt = performance.now();
    checkProcesses();
    if (watched.size > 0) void checkDisk();
    const rest = (performance.now() - startedAt) * REST_PER_WORK;
    timer = setTimeout(look, Math.min(MAX_INTERVAL_MS, Math.max(INTERVAL_MS, rest)));
  }

  function stop(offender: Watched, limit: keyof SandboxLimits): void {
    offender.passed.add(limit);
    offender.job.kill();
  }

  function checkProcesses(): void {
    const children = Map.groupBy(usage.list(), ({ parent }) => parent);
    // A command's process 1 that has outlived its bubblewrap would escape every limit.
    for (const { pid, session } of children.get(HOLDER_PID) ?? []) if (session !== HOLDER_PID) holder.kill(pid);
    const jobs = [...watched].filter(({ passed }) => passed.size === 0);
    const pids = jobs.map(({ job }) => (job.pid ? commandPids(children, job.pid) : []));
    const stopLargest = (limit: keyof SandboxLimits, amounts: number[]) => {
      const largest = jobs[amounts.indexOf(Math.max(...amounts))];
      if (largest && sum(amounts) > limits[limit]) stop(largest, limit);
    };
    const megabytes = (exactly: boolean) => pids.map((ofJob) => usage.memoryBytes(ofJob, exactly) / 2 ** 20);
    const counts = pids.map(({ length }) => length);
    if (sum(counts) > limits.processes) stopLargest('processes', counts);
    else if (sum(megabytes(false)) > limits.memoryMb) stopLargest('memoryMb', megabytes(true));
  }

  /** Files have no author. Commands are the likelier one, so services are ended only when no command runs. */
  async function checkDisk(): Promise<void> {
    if (isStoppingWriters()) return;
    const verdict = await disk.check();
    if (verdict === 'runaway') onRunaway();
    if (verdict !== 'over') return;
    const commands = [...watched].filter(({ isService }) => !isService);
    for (const writer of commands.length > 0 ? commands : watched) stop(writer, 'diskMb');
  }

  return {
    /** Resolves when the job has ended. */
    async follow(job: HeldJob, isService: boolean) {
      const entry: Watched = { job, isService, passed: new Set() };
      watched.add(entry);
      const exitCode = await job.ended;
      // This may only join a count that began before the job's last writes, so another follows.
      await checkDisk();
      await (entry.passed.has('diskMb') ? disk.settle() : checkDisk());
      watched.delete(entry);
      return { exitCode: exitCode || (entry.passed.size > 0 ? 1 : 0), passedLimits: [...entry.passed] };
    },
    stop: () => clearTimeout(timer),
  };
}

/** All below a job's bubblewrap and its process 1. Those two are ours, and at first still see the host's folders. */
function commandPids(children: Map<number, Process[]>, bubblewrap: number): number[] {
  const pids = new Set([bubblewrap]);
  for (const pid of pids) for (const child of children.get(pid) ?? []) pids.add(child.pid);
  return [...pids].slice(2);
}
