import type { Interface } from 'node:readline/promises';
import type { Button } from '../../ports/message.ts';
import type { Run } from '../../ports/run.ts';
import type { RunEvent } from '../../ports/run-event.ts';
import { repositoriesHere } from '../compose/reading.ts';
import { composeTerminal } from '../compose.ts';
import { Config } from '../config.ts';
import { describeCall } from '../runs/step-names.ts';
import { confirm, hasTerminal } from './confirm.ts';
import { note } from './note.ts';

export interface TerminalOptions {
  repo?: string;
  yes?: boolean;
}

const INTERRUPTED = 130;
const ECHO_MS = 250;

function showProgress(event: RunEvent): void {
  if (event.type === 'step') note(`${event.text}…`);
  if (event.type === 'tool-start' && process.stderr.isTTY && !['bash', 'edit_memory'].includes(event.name)) {
    note(`${describeCall(event.name, event.input)}…`);
  }
}

function exitCodeOf({ admitted }: Run, event: RunEvent): number | undefined {
  if (event.type === 'state' && event.state === 'closing') return admitted ? INTERRUPTED : 1;
  return event.type === 'failure' || (event.type === 'receipt' && (event.failing || !event.published)) ? 1 : undefined;
}

async function approves({ yes }: TerminalOptions, reader?: Interface): Promise<boolean> {
  if (yes || (hasTerminal() && (await confirm('Run this work order?', { reader })))) return true;
  note(
    `The order was not run.${hasTerminal() ? '' : ' There is no terminal to approve it in; use beavers ask --yes.'}`,
  );
  return false;
}

/** `--yes` approves an order. It is no answer to a question that only the result raises. */
const confirms = async (question: string, { yes }: TerminalOptions, reader?: Interface) =>
  !yes && hasTerminal() && (await confirm(question, { reader }));

async function takesOffer({ label }: Button, options: TerminalOptions, reader?: Interface): Promise<boolean> {
  if (await confirms(`${label}?`, options, reader)) return true;
  note('What was not published is discarded.');
  return false;
}

/** What `ask` and `chat` share: the same teammate as in Slack, one request at a time. */
export async function openTeammate(options: TerminalOptions) {
  const config = new Config(process.env);
  const list = await repositoriesHere(config, options.repo);
  const { teammate, terminal, repositories } = await composeTerminal(config, list);
  const offers: Pick<Button, 'label' | 'value'>[] = [];
  let current: string | undefined;
  let interruptedAt = Number.NEGATIVE_INFINITY;

  // Stopped as in Slack, so that no sandbox or staged change is left behind.
  process.on('SIGINT', async () => {
    // One Ctrl-C arrives twice when the launcher passes it on too.
    if (performance.now() - interruptedAt < ECHO_MS) return;
    interruptedAt = performance.now();
    if (current) await teammate.inbox.press({ ...terminal.press('stop'), value: current });
    else process.exit(INTERRUPTED);
  });

  /** Shows one run's progress until it ends. */
  async function follow(begin: () => Promise<void>, reader?: Interface) {
    const done = Promise.withResolvers<void>();
    const ending: { exitCode: number; offer?: Button } = { exitCode: 0 };
    const atWork = new Set<string>();
    const entered = ({ id, state }: Run) => {
      if (state.is === 'done' || state.is === 'offered') atWork.delete(id);
      else atWork.add(id);
      if (state.is === 'offered') offers.push({ label: state.offer.accept, value: id });
      // Once the reply is out, Ctrl-C has nothing to stop and simply ends the command.
      if (!('offer' in state)) current = ['curating', 'telling', 'done'].includes(state.is) ? undefined : id;
      if (atWork.size === 0) done.resolve();
      if (state.is !== 'waiting') return;
      approves(options, reader)
        .then((approved) => teammate.inbox.press(terminal.press(approved ? 'approve' : 'reject')))
        .catch(done.reject);
    };
    const unsubscribe = teammate.events.subscribe((run, event) => {
      showProgress(event);
      ending.exitCode = exitCodeOf(run, event) ?? ending.exitCode;
      if (event.type === 'receipt') ending.offer = event.offer;
      if (event.type === 'failure' && run.state.is === 'chosen') note(event.message);
      if (event.type === 'state') entered(run);
    });
    await begin();
    await done.promise.finally(unsubscribe);
    return ending;
  }

  return {
    repositories,
    close: teammate.stop,

    /** Resolves, with an exit code, when all is done, the curator included. */
    async request(text: string, reader?: Interface): Promise<number> {
      let { exitCode, offer } = await follow(() => teammate.inbox.accept(terminal.trigger(text)), reader);
      while (offer) {
        const { value } = offer;
        const publishes = await takesOffer(offer, options, reader);
        const after = await follow(() =>
          teammate.inbox.press({ ...terminal.press(publishes ? 'approve' : 'reject'), value }),
        );
        offer = after.offer;
        if (publishes) exitCode = after.exitCode;
      }
      for (const [index, { label, value }] of offers.splice(0).entries()) {
        const accepts = await confirms(`${label}${index > 0 ? ` number ${index + 1}` : ''}?`, options, reader);
        if (!accepts) note('That needs a yes at a terminal, so it was not done.');
        await follow(() => teammate.inbox.press({ ...terminal.press(accepts ? 'accept' : 'decline'), value }));
      }
      await teammate.memory.announce();
      return exitCode;
    },
  };
}
