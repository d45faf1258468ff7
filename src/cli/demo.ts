import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { signInLink } from '../../dashboard/link.ts';
import { screen } from '../../standins/demo/screen.ts';
import { CHANGE, demoScript, FACT, FOLLOW_UP, QUESTION, REPO } from '../../standins/demo/script.ts';
import { SHOP } from '../../standins/sample-repository.ts';
import { startWorld, type World } from '../../standins/world.ts';
import { composePasses } from '../compose/dashboard.ts';
import { composeHome } from '../compose/home.ts';
import { composeStorage } from '../compose/storage.ts';
import { composeService } from '../compose.ts';
import { Config } from '../config.ts';
import { packageFile } from '../package-files.ts';
import { confirm, hasTerminal } from './confirm.ts';

type Service = Awaited<ReturnType<typeof composeService>>;

const READING_PAUSE_MS = 1500;
const APPROVAL_WAIT_MS = 10_000;
const OFFER_WAIT_MS = 15_000;

/** `look` has the dashboard of the demo's runs until it resolves. */
export async function demo(look = offerDashboard): Promise<number> {
  const { ensureSandboxPrograms } = await import(pathToFileURL(packageFile('bin/sandbox-programs.js')).href);
  if (!(await ensureSandboxPrograms())) return 1;

  screen.heading('Beavers demo');
  screen.note(
    'The model is SCRIPTED, and Slack and GitHub are local stand-ins.\nThe rest is real: the queue, git, the sandbox, the tests and the checks.',
  );
  const world = await startWorld(demoScript);
  try {
    world.addRepository(REPO, SHOP);
    // The demo needs no network, so it has no search model to report as missing.
    await mkdir(world.home);
    await writeFile(join(world.home, 'beavers.toml'), '[memory]\nembeddings = false\n');
    const service = await composeService(new Config({ ...world.environment, BEAVERS_REPOS: REPO }));
    const problems = await play(world, service)
      .then((found) => look(() => linkTo(service)).then(() => found))
      .finally(service.stop);
    screen.heading(problems.length > 0 ? 'The demo failed' : 'That is the whole job');
    screen.note(problems.join('\n') || 'Next, with a model key, in any git folder: beavers ask "How is this tested?"');
    return problems.length > 0 ? 1 : 0;
  } finally {
    await world.close();
  }
}

async function linkTo({ config, healthUrl }: Service): Promise<string> {
  const passes = await composePasses(await composeStorage(config, composeHome(config), 'slack'));
  return signInLink(passes, new URL(healthUrl).origin);
}

async function offerDashboard(link: () => Promise<string>): Promise<void> {
  screen.heading('5. The dashboard');
  if (!hasTerminal()) return screen.note('In a terminal, the demo offers a look at the dashboard of these runs.');
  const lines = createInterface({ input: process.stdin, output: process.stdout });
  const question = `\nLook at the dashboard of these runs? [Y/n, no in ${OFFER_WAIT_MS / 1000} s] `;
  const answer = await lines.question(question, { signal: AbortSignal.timeout(OFFER_WAIT_MS) }).catch(() => 'no');
  if (/^(y(es)?)?$/i.test(answer.trim()))
    await lines.question(`\nOpen ${await link()}\n\nPress Enter when you have seen enough. `).catch(() => {});
  lines.close();
}

async function play({ slack, channel, owner, requester }: World, { events }: Service): Promise<string[]> {
  const problems: string[] = [];
  const pause = () => setTimeout(hasTerminal() ? READING_PAUSE_MS : 0);
  const shown = new Set<string>();
  let runEnded = () => {};

  async function decide(ts: string): Promise<void> {
    const approved = !hasTerminal() || (await confirm('\nApprove it, as the owner?', { yesAfterMs: APPROVAL_WAIT_MS }));
    const button = approved ? 'Approve' : 'Reject';
    screen.person('owner', `presses ${button}${hasTerminal() ? '' : ' (by itself, as there is no terminal)'}`);
    await slack.click({ channel, ts, user: owner, button });
  }

  slack.onChange(({ user, ts, blocks, channel: place }) => {
    if (user !== slack.botUserId || shown.has(ts) || JSON.stringify(blocks).includes(':transient')) return;
    shown.add(ts);
    screen.beavers(blocks, { [owner]: 'owner' }, place === channel ? '' : 'in a direct message to the owner');
    if (place === channel && blocks.some(({ type }) => type === 'actions')) void decide(ts);
  });
  events.subscribe((_run, event) => {
    if (event.type === 'step') screen.note(`${event.text}…`);
    if (event.type === 'tool-start' && event.name !== 'delegate')
      screen.note(`· ${event.name} ${event.name === 'bash' ? '' : event.input}`.slice(0, 70));
    if (event.type === 'failure') problems.push(event.message);
    if (event.type === 'receipt' && !event.published)
      problems.push('The change was not published. The receipt says why.');
    if (event.type === 'state' && event.state === 'done') runEnded();
  });

  async function mention(heading: string, text: string, thread?: string): Promise<string> {
    await pause();
    screen.heading(heading);
    screen.person('requester', `@Beavers ${text}`);
    const ended = new Promise<void>((resolve) => {
      runEnded = resolve;
    });
    const ts = slack.say({ channel, user: requester, text: `<@${slack.botUserId}> ${text}`, thread });
    await ended;
    return ts;
  }

  const thread = await mention('1. A question, answered with checked citations', QUESTION);
  await mention('2. A change: order, approval, sandbox, receipt', CHANGE, thread);
  await mention('3. A fact, kept as a git commit', FACT);
  await slack.waitFor(() => slack.messages(slack.dm(owner)).length > 0, 10_000);
  await mention('4. The next request knows it', FOLLOW_UP);
  return problems;
}
