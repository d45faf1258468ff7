import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startGitHub } from './github/index.ts';
import { listen } from './github/listen.ts';
import { type Script, startModel } from './model/index.ts';
import { commitFiles, type Files, gitIn } from './sample-repository.ts';
import { startSlack } from './slack/index.ts';

export type World = Awaited<ReturnType<typeof startWorld>>;

/** All three stand-ins, an empty home, and the settings that point Beavers at them. */
export async function startWorld(
  script: Script,
  slackOptions: Parameters<typeof startSlack>[0] = {},
  githubOptions: Parameters<typeof startGitHub>[0] = {},
) {
  const folder = await mkdtemp(join(tmpdir(), 'beavers-world-'));
  const [slack, github, model, hub] = await Promise.all([
    startSlack(slackOptions),
    startGitHub(githubOptions),
    startModel(script),
    // A model hub that has no models, so that nothing is downloaded and search is lexical.
    listen(() => new Response(null, { status: 404 })),
  ]);
  const owner = slack.addUser({ name: 'owner' });
  const home = join(folder, 'home');

  return {
    ...{ folder, home, slack, github, model, owner },
    requester: slack.addUser({ name: 'requester' }),
    channel: slack.addChannel({ name: 'engineering' }),
    environment: {
      BEAVERS_HOME: home,
      BEAVERS_OWNER: owner,
      BEAVERS_MODEL: 'anthropic/scripted',
      ANTHROPIC_API_KEY: model.apiKey,
      ANTHROPIC_BASE_URL: model.url,
      SLACK_BOT_TOKEN: slack.botToken,
      SLACK_APP_TOKEN: slack.appToken,
      SLACK_API_URL: slack.apiUrl,
      GITHUB_TOKEN: github.token,
      GITHUB_API_URL: github.url,
      HF_ENDPOINT: hub.url,
      PORT: '0',
    },

    /** A private repository on the GitHub stand-in. `clone` is a working folder whose `origin` it is. */
    addRepository(name: string, files: Files) {
      const clone = join(folder, 'clones', name);
      const gitDir = join(folder, 'hosted', `${name}.git`);
      const commit = commitFiles(clone, files);
      gitIn(folder, 'clone', '--quiet', '--bare', clone, gitDir);
      gitIn(clone, 'remote', 'add', 'origin', gitDir);
      return { clone, gitDir, commit, hosted: github.addRepository(name, { gitDir, private: true }) };
    },

    async close(): Promise<void> {
      await Promise.all([slack.close(), github.close(), model.close(), hub.close()]);
      await rm(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
