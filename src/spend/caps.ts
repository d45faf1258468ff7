import pLimit from 'p-limit';
import type { Clock } from '../../ports/clock.ts';
import type { Log } from '../../ports/log.ts';
import type { Run } from '../../ports/run.ts';
import type { Call, Meter, Reply, Settle, SpendStore, Spent } from '../../ports/spend.ts';
import { DAY_MS } from '../durations.ts';
import { messageOf, moment } from '../text.ts';
import { SpendRefusal } from './refusal.ts';
import { anyEnds, expectReply, type OpenReply, openReplies } from './replies.ts';
import type { Budget } from './settings.ts';

export interface CapsParts {
  store: SpendStore;
  budget: Budget;
  clock: Clock;
  log: Log;
  /** Called whenever the day's cap is found to be reached. */
  onDayCap(run: Run, day: string, message: string): Promise<void>;
}

type Scope = 'run' | 'person' | 'day';

const NOTHING: Spent = { microdollars: 0, tokens: 0 };
const NAMES = { run: 'one request', person: "one person's day", day: "the whole team's day" };

const dayOf = (at: number) => new Date(at).toISOString().slice(0, 10);
const dayAccount = (at: number) => `day:${dayOf(at)}`;

const amountOf = ({ tokens, cost }: Call): Spent =>
  cost === null
    ? { microdollars: 0, tokens: Math.ceil(tokens.input + tokens.output) }
    : { microdollars: Math.ceil(cost * 1e6), tokens: 0 };

const plus = (a: Spent, b: Spent): Spent => ({
  microdollars: a.microdollars + b.microdollars,
  tokens: a.tokens + b.tokens,
});

const less = (a: Spent, b: Spent): Spent => ({
  microdollars: a.microdollars - b.microdollars,
  tokens: a.tokens - b.tokens,
});

/** The widest comes first, since it is the one to name when several are reached. */
function accountsOf({ id, trigger: { actor } }: Run, at: number): Map<Scope, string> {
  const accounts = new Map<Scope, string>([['day', dayAccount(at)]]);
  if (actor) accounts.set('person', `person:${dayOf(at)}:${actor}`);
  return accounts.set('run', `run:${id}`);
}

/** What to tell a person, if this much reaches a cap. */
function reached(budget: Budget, scope: Scope, spent: Spent, at: number): string | undefined {
  const inDollars = spent.microdollars / 1e6 >= budget[`${scope}_dollars`];
  if (!inDollars && spent.tokens < budget[`${scope}_tokens`]) return undefined;
  const setting = `${scope}_${inDollars ? 'dollars' : 'tokens'}` as const;
  const cap = budget[setting];
  const figure = cap.toLocaleString('en-US', { minimumFractionDigits: cap % 1 ? 2 : 0, maximumFractionDigits: 6 });
  const lifts =
    scope === 'run' ? 'A new request starts from zero' : `It lifts at ${moment(at - (at % DAY_MS) + DAY_MS)}`;
  const size = inDollars ? `$${figure}` : `${figure} tokens`;
  return `The spend cap for ${NAMES[scope]}, ${size}, is reached. ${lifts}. To raise it, set ${setting} under [budget] in beavers.toml.`;
}

/** What to tell a person, if the whole team's cap is reached now. */
export async function dayCapReached({ store, budget, clock }: Pick<CapsParts, 'store' | 'budget' | 'clock'>) {
  const at = clock.now();
  const [spent = NOTHING] = (await store.add([dayAccount(at)], NOTHING)).values();
  return reached(budget, 'day', spent, at);
}

// Otherwise calls that wake together would count what the others are about to take back, and refuse each other.
const oneAtATime = pLimit(1);

/** Totals live only in the database, so every process that shares it shares the caps. */
export function meterFor({ store, budget, clock, log, onDayCap }: CapsParts, run: Run): Meter {
  const add = (at: number, amount: Spent) => store.add([...accountsOf(run, at).values()], amount);

  /** The first cap that is reached, by the totals and by what these replies may yet add to them. */
  function firstReached(at: number, totalOf: (account: string) => Spent, replies: OpenReply[] = []) {
    for (const [scope, account] of accountsOf(run, at)) {
      const coming = replies.filter(({ accounts }) => accounts.includes(account)).map(({ most }) => most);
      const message = reached(budget, scope, coming.reduce(plus, totalOf(account)), at);
      if (message) return { scope, message };
    }
    return undefined;
  }

  async function tellIfDays(at: number, cap: ReturnType<typeof firstReached>): Promise<void> {
    if (cap?.scope !== 'day') return;
    await onDayCap(run, dayOf(at), cap.message).catch((error) => log.warn('The owner was not told of a cap', error));
  }

  async function record(at: number, amount: Spent): Promise<void> {
    const totals = await add(at, amount).catch((error) => void log.warn('Spend could not be recorded', error));
    const cap = firstReached(at, (account) => totals?.get(account) ?? NOTHING);
    await tellIfDays(at, cap);
  }

  /** Gives the replies to wait for, where there is no room beside them. */
  async function reserve(estimate: Call, reply?: Reply): Promise<Settle | OpenReply[]> {
    const [at, reserved, earlier] = [clock.now(), amountOf(estimate), [...openReplies]];
    const totals = await add(at, reserved).catch((error) => {
      throw new SpendRefusal(`The spend caps could not be checked (${messageOf(error)}). Check the database.`);
    });
    const before = (account: string) => less(totals.get(account) ?? NOTHING, reserved);
    const cap = firstReached(at, before);
    if (cap) {
      await record(at, less(NOTHING, reserved));
      await tellIfDays(at, cap);
      throw new SpendRefusal(cap.message, run.state.is === 'due');
    }

    // One that ended meanwhile may be missing from the totals that were read.
    const replies = [...new Set([...earlier, ...openReplies])];
    // Most replies are short, so a refusal now would come with money left.
    if (reply && firstReached(at, before, replies)) {
      await record(at, less(NOTHING, reserved));
      return replies;
    }

    const end = reply && expectReply([...totals.keys()], amountOf(reply.longest));
    return async (actual) => {
      // A server that reports no usage has not worked for free.
      if (actual.tokens.input > 0) await record(at, less(amountOf(actual), reserved));
      end?.();
    };
  }

  const admit: Meter['admit'] = async (estimate, reply) => {
    const outcome = await oneAtATime(reserve, estimate, reply);
    if (!Array.isArray(outcome)) return outcome;
    if (reply) await anyEnds(outcome, reply.signal);
    return admit(estimate, reply);
  };

  return { admit, charge: (actual) => record(clock.now(), amountOf(actual)) };
}
