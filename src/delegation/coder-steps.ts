import { addAbortListener } from 'node:events';
import type { Run } from '../../ports/run.ts';
import type { Steps } from '../runs/runner.ts';
import { messageOf } from '../text.ts';
import { repairRequest } from './brief.ts';
import { Coding, type CodingParts } from './coding.ts';
import { type CheckingParts, checkCandidates } from './gates/checking.ts';

export type CoderStepParts = CodingParts & CheckingParts;

const INTERRUPTED = 'Beavers was restarted while the coder was working, and a coder runs only once. Please ask again.';

/** From approval to checked commits. A coder lives in memory alone, so after a restart its commits are checked as they are. */
export function coderSteps(parts: CoderStepParts): Pick<Steps, 'approved' | 'coding' | 'checking' | 'repairing'> {
  const codings = new Map<string, Coding>();

  async function dismiss({ id }: Run, coding = codings.get(id)): Promise<void> {
    codings.delete(id);
    await coding?.end().catch((error) => parts.log.warn('A coder was not cleared away', error));
  }

  /** What a stopped step returns is thrown away, so nothing else will clear up after it. */
  async function unlessStopped<State>(run: Run, signal: AbortSignal, next: State): Promise<State> {
    if (!signal.aborted) return next;
    await dismiss(run);
    await parts.staging.discard(run.id);
    return next;
  }

  return {
    approved: async ({ state }) => ({ is: 'coding', change: state.change }),

    async coding(run, { resumed, ...watch }) {
      const { change } = run.state;
      const coding = new Coding(parts, watch);
      try {
        if (resumed) throw new Error(INTERRUPTED);
        codings.set(run.id, coding);
        // It is remembered, so an outage after the work cannot change whom the commits are by.
        for (const { repository } of change.proposal.targets)
          void parts.publisher.branches.author(repository).catch(() => {});
        addAbortListener(watch.signal, () => void dismiss(run));
        const candidates = await coding.begin(run.id, change.proposal);
        return await unlessStopped(run, watch.signal, { is: 'checking', change, work: coding.work, candidates });
      } catch (error) {
        // By name, since a stop may have dismissed it before its sandbox was there.
        await dismiss(run, coding);
        const receipt = { results: [], failure: messageOf(error) };
        return unlessStopped(run, watch.signal, { is: 'receipted', change, work: coding.work, receipt });
      }
    },

    async checking(run, watch) {
      const { change, work, candidates } = run.state;
      const coding = codings.get(run.id);
      const deadline = coding?.deadline ?? parts.clock.now() + parts.ceilingMs;
      const receipt = await checkCandidates(parts, change.proposal, candidates, {
        ...watch,
        deadline,
        requester: run.trigger.actor,
      });
      const repairs = coding?.mayRepair && repairRequest(receipt);
      if (!repairs) await dismiss(run);
      return unlessStopped(run, watch.signal, { is: repairs ? 'repairing' : 'publishing', change, work, receipt });
    },

    async repairing(run, { signal }) {
      const { change, receipt } = run.state;
      const coding = codings.get(run.id);
      const candidates = await coding?.repair(repairRequest(receipt) ?? '').catch(() => undefined);
      const work = coding?.work ?? run.state.work;
      if (candidates) return unlessStopped(run, signal, { is: 'checking', change, work, candidates });
      // Nothing new came of it, so the commits that were checked stand.
      await dismiss(run);
      return unlessStopped(run, signal, { is: 'publishing', change, work, receipt });
    },
  };
}
