import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { stringify } from 'smol-toml';
import { openTerminal } from '../../../adapters/terminal/index.ts';
import type { Chat } from '../../../ports/chat.ts';
import type { ChatContext, EarlierMessage } from '../../../ports/chat-context.ts';
import type { Sandboxes } from '../../../ports/sandbox.ts';
import { Config } from '../../config.ts';
import type { Extension } from '../../conversation/extension.ts';
import { plainText } from '../../conversation/message.ts';
import type { Case } from '../../evals/case-file.ts';
import type { Stage } from '../../evals/trial.ts';
import type { SkillShelf } from '../../extensions/skill-shelf.ts';
import { skillsExtension } from '../../extensions/skills.ts';
import { assembleTeammate } from '../../teammate.ts';
import { composeChanges } from '../changes.ts';
import { composeNotes } from '../memory.ts';
import { composeReading } from '../reading.ts';
import { composeStorage } from '../storage.ts';
import { composeWatchers } from '../watching.ts';
import type { EvalModels } from './models.ts';
import type { BuiltCase } from './repositories.ts';

export interface StageParts {
  root: string;
  team: Config;
  models: EvalModels;
  skills: SkillShelf;
}

const notHere = () => Promise.reject(new Error('An evaluation ends at the work order.'));

// A waiting order would otherwise start a sandbox and run the repository's set-up in it.
const NO_SANDBOXES: Sandboxes = { check: async () => {}, start: notHere, reap: async () => {} };

/** It takes no variable from the team's settings, so none can lead to their database, Slack, GitHub or memory remote. */
async function freshHome({ root, team }: StageParts, memory: Case['memory']): Promise<Config> {
  const home = await mkdtemp(join(root, 'home-'));
  const { turns, minutes } = team.policy.limits;
  const { run_dollars, run_tokens } = team.policy.budget;
  const settings = { limits: { turns, minutes }, budget: { run_dollars, run_tokens }, memory: { embeddings: false } };
  await writeFile(join(home, 'beavers.toml'), stringify(settings));
  for (const [path, text] of Object.entries(memory)) {
    await mkdir(dirname(join(home, 'memory', path)), { recursive: true });
    await writeFile(join(home, 'memory', path), text);
  }
  return new Config({ BEAVERS_HOME: home });
}

/** A terminal that prints nothing, and has the case's thread behind it. */
function openThread({ from: requester, earlier: written, request }: Case) {
  const terminal = openTerminal(plainText);
  const earlier = written.map(
    ({ from, text }): EarlierMessage =>
      /^(beavers|you)$/i.test(from) ? { speaker: 'you', text } : { speaker: from, text, typed: text },
  );
  let order = '';
  const chat: Chat = {
    ...terminal.chat,
    async show(_to, _key, { buttons }) {
      order = buttons?.find(({ action }) => action === 'reject')?.value ?? order;
    },
    whisper: async () => {},
    credit: async () => ({ name: requester }),
  };
  const context: ChatContext = { ...terminal.context, conversation: async () => ({ requester, request, earlier }) };
  const rejection = () => ({ ...terminal.press('reject'), value: order });
  return { chat, context, approvers: [terminal.user], trigger: terminal.trigger(request), rejection };
}

export async function composeStage(parts: StageParts, built: BuiltCase, probe: Extension): Promise<Stage> {
  const config = await freshHome(parts, built.memory);
  const reading = await composeReading(config, { hosted: [], folders: built.folders });
  for (const secret of parts.team.secrets) reading.redactor.learn(secret);
  const storage = await composeStorage(config, reading, 'terminal');
  const { trigger, rejection, ...thread } = openThread(built);
  const { front, curator } = parts.models;
  const teammate = assembleTeammate({
    ...{ ...reading, ...storage, ...thread, sandboxes: NO_SANDBOXES, ping: notHere, poll: undefined, concurrency: 1 },
    ...(await composeChanges(config, reading)),
    ...(await composeWatchers(config, reading, storage)),
    models: { front, curator, coder: front },
    policy: config.policy,
    extensions: [skillsExtension(parts.skills, reading.redactor), probe],
    notes: await composeNotes(config, reading, 'terminal'),
  });
  return {
    teammate,
    trigger,
    async rejectOrder() {
      await teammate.inbox.press(rejection());
    },
    async close() {
      await teammate.stop();
      await storage.db.destroy();
      await rm(config.home, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
