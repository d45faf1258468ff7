import type { Clock } from '../../ports/clock.ts';
import type { Log } from '../../ports/log.ts';
import type { Run } from '../../ports/run.ts';
import type { Call, Meter, SpendStore, Spent } from '../../ports/spend.ts';
import { messageOf, moment } from '../text.ts';
import { SpendRefusal } from './refusal.ts';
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

const DAY_MS = 86_400_000;
const NOTHING: Spent = { microdollars: 0, tokens: 0 };
const NAMES = { run: 'one request', person: "one person's day", day: "the whole team's day" };

const dayOf = (at: number) => new Date(at).toISOString().slice(0, 10);
const dayAccount = (at: number) => `day:${dayOf(at)}`;

const amountOf = ({ tokens, cost }: Call): Spent =>
  cost === null
    ? { microdollars: 0, tokens: Math.ceil(tokens.input + tokens.output) }
    : { microdollars: Math.ceil(cost * 1e6), tokens: 0 };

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

/** Totals live only in the database, so every process that shares it shares the caps. */
export function meterFor({ store, budget, clock, log, onDayCap }: CapsParts, run: Run): Meter {
  /** Returns the first cap that is reached, without counting `pending`. */
  async function add(at: number, amount: Spent, pending = NOTHING): Promise<string | undefined> {
    const accounts = accountsOf(run, at);
    const totals = await store.add([...accounts.values()], amount);
    for (const [scope, account] of accounts) {
      const message = reached(budget, scope, less(totals.get(account) ?? NOTHING, pending), at);
      if (!message) continue;
      if (scope === 'day')
        await onDayCap(run, dayOf(at), message).catch((error) => log.warn('The owner was not told of a cap', error));
      return message;
    }
    return undefined;
  }

  async function record(at: number, amount: Spent): Promise<void> {
    await add(at, amount).catch((error) => log.warn('Spend could not be recorded', error));
  }

  return {
    async admit(estimate) {
      const [at, reserved] = [clock.now(), amountOf(estimate)];
      const refusal = await add(at, reserved, reserved).catch((error) => {
        throw new SpendRefusal(`The spend caps could not be checked (${messageOf(error)}). Check the database.`);
      });
      if (refusal) {
        await record(at, less(NOTHING, reserved));
        throw new SpendRefusal(refusal, run.state.is === 'due');
      }
      return async (actual) => {
        // A server that reports no usage has not worked for free.
        if (actual.tokens.input > 0) await record(at, less(amountOf(actual), reserved));
      };
    },

    charge: (actual) => record(clock.now(), amountOf(actual)),
  };
}
