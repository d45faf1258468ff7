import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { ScriptedAnswer } from '../standins/model/script.ts';
import { gitIn } from '../standins/sample-repository.ts';
import type { StoredMessage } from '../standins/slack/workspace.ts';
import { startWorld } from '../standins/world.ts';
import { BIN } from './measure.ts';

export const REPO = 'bench/subject';
export type Rig = Awaited<ReturnType<typeof startRig>>;

/** How long after a mention its placeholder shows, the model is asked, and the whole answer shows. */
export async function timeMention(rig: Rig) {
  const started = performance.now();
  let model = Number.NaN;
  rig.script(() => {
    model = performance.now() - started;
    return { text: 'An answer.' };
  });
  const { versions } = await rig.ask('Anything?');
  const since = (version?: { at: number }) => (version?.at ?? Number.NaN) - started;
  return { sign: since(versions[0]), model, answer: since(versions.at(-1)) };
}

export const call = (name: string, input: Record<string, unknown>): ScriptedAnswer => ({ calls: [{ name, input }] });

/** The stand-ins, serving a copy of `source`. Beavers runs as its own process. */
export async function startRig(source: string, { rateLimits = false } = {}) {
  const world = await startWorld(() => ({ text: 'Nothing.' }), { rateLimits });
  const { slack } = world;
  const gitDir = join(world.folder, 'subject.git');
  gitIn(world.folder, 'init', '--quiet', '--bare', '--initial-branch=main', gitDir);
  gitIn(gitDir, 'config', 'receive.shallowUpdate', 'true');
  gitIn(source, 'push', '--quiet', gitDir, 'HEAD:refs/heads/main');
  const hosted = world.github.addRepository(REPO, { gitDir });
  const environment = { ...process.env, ...world.environment, BEAVERS_REPOS: REPO };
  mkdirSync(world.home);
  const replies = (channel: string, ts: string) => slack.thread(channel, ts).slice(1);

  return {
    ...{ ...world, gitDir, hosted, environment, replies },

    async serve(env = environment) {
      const child = spawn(process.execPath, [BIN, 'serve'], { env, stdio: ['ignore', 'pipe', 'inherit'] });
      const exited = once(child, 'exit');
      const serving = new Promise<string>((resolve) => {
        child.stdout.on('data', (said) => {
          const [, url] = /Health: (\S+)/.exec(String(said)) ?? [];
          if (url) resolve(url);
        });
      });
      const healthUrl = await Promise.race([
        serving,
        exited.then(() => Promise.reject(new Error('Beavers did not start.'))),
      ]);
      return { pid: child.pid, healthUrl, stop: () => child.kill() && exited };
    },

    /** Scripts the front agent and the coder. The curator keeps nothing. */
    script(
      turn: (index: number, lastResult: string, isCoder: boolean) => ScriptedAnswer | Promise<ScriptedAnswer>,
    ): void {
      world.model.setScript(({ tools, messages }) => {
        if (tools.includes('edit_memory')) return { text: 'Nothing.' };
        const last = messages.at(-1);
        if (last?.isError) throw new Error(last.text);
        return turn(
          messages.filter(({ role }) => role === 'assistant').length,
          last?.text ?? '',
          tools.includes('bash'),
        );
      });
    },

    async ask(text: string, channel = world.channel, thread?: string): Promise<StoredMessage> {
      const ts = slack.say({ channel, user: world.requester, text: `<@${slack.botUserId}> ${text}`, thread });
      const reply = await slack.waitFor(
        () => replies(channel, thread ?? ts).find((message) => message.text.includes(' tokens in')),
        1_800_000,
      );
      if (reply.text.includes('I could not')) throw new Error(reply.text);
      return reply;
    },
  };
}
