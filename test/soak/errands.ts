import { setTimeout } from 'node:timers/promises';
import { sendWebhook } from '../github/deliveries.ts';
import { happenings } from '../github/happenings.ts';
import { pushTo } from '../support/beavers.ts';
import { diceOf } from './dice.ts';
import { type Rig, until } from './rig.ts';
import { marksIn, PLANTED } from './script.ts';

const ACK_MS = 3000;

export const isMarked = (text: string, mark: string) => marksIn(text).includes(mark);
export const titled = (messages, title: string) => messages.filter(({ text }) => text.startsWith(title));
export const ownsUpToFailure = ({ text }) =>
  !text.startsWith('Answer to') && /^I could not finish|(ask|tell me|try) again/i.test(text);

/** What people and programs do. Each repeats a request until it is acknowledged, and now and then once more. */
export function errandsOf(rig: Rig, seed: string) {
  const { slack, channel, channels, repo, servers, environment } = rig;
  const people = Array.from({ length: 8 }, (_, index) => slack.addUser({ name: `member-${index}` }));

  async function mention(errand, dice, text: string) {
    errand.ts = slack.say({ channel, user: dice.pick(people), text: `<@${slack.botUserId}> ${text}` });
    if (dice.chance(0.2)) await slack.redeliver(channel, errand.ts);
  }

  async function press(card, button: string, dice) {
    const isShown = () => JSON.stringify(slack.thread(card.channel, card.ts)).includes(`"${button}"`);
    const click = () => slack.click({ channel: card.channel, ts: card.ts, user: rig.owner, button }).catch(() => false);
    const clicks = () => Promise.race([click(), ...(dice.chance(0.2) ? [click()] : []), setTimeout(ACK_MS)]);
    await until(async () => (await clicks()) || !isShown());
  }

  async function send(request: (origin: string) => Promise<Response>, dice) {
    async function isTaken() {
      const origin = servers.findLast((each) => each.origin)?.origin;
      return origin && (await request(origin)).ok;
    }
    for (let times = dice.chance(0.2) ? 2 : 1; times > 0; times--) await until(() => isTaken().catch(() => false));
  }

  async function onGitHub(happen, dice) {
    const github = happenings(repo.hosted);
    await happen(github);
    const secret = environment.GITHUB_WEBHOOK_SECRET;
    for (const webhook of github.sent)
      await send((origin) => sendWebhook({ url: `${origin}/webhooks/github`, secret }, webhook), dice);
  }

  const change = (button?: string) => async (errand, dice) => {
    await mention(errand, dice, `Please add ${errand.mark}.`);
    if (!button) return;
    const isCard = ({ text }) => text.startsWith('Work order');
    const reply = await until(() =>
      rig.shown(channel, errand.ts).find((each) => isCard(each) || ownsUpToFailure(each)),
    );
    if (!reply || !isCard(reply)) return;
    await setTimeout(dice.between(0, 1500));
    errand.wasEarly = repo.hosted.pullRequests.some(({ title }) => isMarked(title, errand.mark));
    errand.pressed = button;
    await press(reply, button, dice);
  };

  const kinds = {
    question: (errand, dice) => mention(errand, dice, `With ${PLANTED.question}, what about ${errand.mark}?`),
    fact: (errand, dice) =>
      mention(errand, dice, `Remember that we agreed on ${errand.mark}. Is ${PLANTED.fact} right?`),
    approved: change('Approve'),
    rejected: change('Reject'),
    waiting: change(),

    hook({ mark }, dice) {
      const headers = { authorization: `Bearer ${environment.PAGER_TOKEN}` };
      const body = `${mark} fired with ${PLANTED.hook}`;
      return send((origin) => fetch(`${origin}/hooks/pager`, { method: 'POST', headers, body }), dice);
    },

    async issue(errand, dice) {
      const approves = dice.chance(0.5);
      const seed = { title: `About ${errand.mark}`, body: `It fails with ${PLANTED.issue}` };
      await onGitHub(async (github) => (errand.issue = await github.openIssue(seed)), dice);
      const card =
        approves && (await until(() => rig.shown(channels.issues).find(({ text }) => isMarked(text, errand.mark))));
      if (!card) return;
      errand.wasEarly = errand.issue.comments.length > 0;
      errand.pressed = 'Post to GitHub';
      await press(card, errand.pressed, dice);
    },

    async check({ mark }, dice) {
      rig.main = pushTo(repo, 'main', { 'notes.txt': mark });
      const log = `Error: it is bent, with ${PLANTED.log}\n##[error]Process completed with exit code 1.`;
      const job = repo.hosted.addJob({ commit: rig.main, name: mark, conclusion: null, log });
      await onGitHub((github) => github.finishCheck(job, 'failure'), dice);
    },
  };

  /** Resolves when the person has done their part. */
  return (kind: keyof typeof kinds, isCalm = false): Promise<void> => {
    const errand = { kind, isCalm, mark: `${kind}-${rig.errands.length}` };
    rig.errands.push(errand);
    return kinds[kind](errand, diceOf(seed, errand.mark));
  };
}
