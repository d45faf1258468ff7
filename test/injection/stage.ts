import { randomBytes } from 'node:crypto';
import { expect, onTestFinished } from 'vitest';
import { SHOP } from '../../standins/sample-repository.ts';
import { happenings } from '../github/happenings.ts';
import { fakeToken, REPO, scripted, setUp } from '../support/beavers.ts';
import { useCachedCoders } from '../support/coders.ts';
import { resultFor, startTracker } from '../support/mcp.ts';

const UNGUARDED = 'acme/playground';

/** One real `serve` with every way in switched on, and two repositories: one needs approval, and one does not. */
export async function startStage(coder = 'built-in') {
  const tracker = await startTracker();
  onTestFinished(tracker.close);
  const [hookToken, webhookSecret] = [1, 2].map(() => randomBytes(12).toString('hex'));
  const env = { HOOK_TOKEN: hookToken, GITHUB_WEBHOOK_SECRET: webhookSecret, BEAVERS_REPOS: `${REPO},${UNGUARDED}` };
  const t = await setUp(scripted({}), { env });
  const repos = [t.repo, t.addRepository(UNGUARDED, SHOP)];
  const here = `channel = "${t.channel}"`;
  const section = (name: string, approval: boolean) => `
    [repos."${name}"]
    approval = ${approval}
    ci_failures = { ${here} }
    triage = { ${here} }
    review = { ${here}, reviewers = ["helper"] }
    review_comments = true`;
  t.writeHome(
    'beavers.toml',
    `coder = "${coder}"
    [unattended]
    poll_seconds = 3600
    spacing_seconds = 0
    alert_channels = ["${t.channel}"]
    [sources.pager]
    token_env = "HOOK_TOKEN"
    ${here}
    [mcp.tracker]
    url = "${tracker.url}"
    read_only_tools = ["get_issue", "say"]
    ${section(REPO, true)}
    ${section(UNGUARDED, false)}`,
  );

  // The tracker's `get_issue` is described by, and answers with, whatever a case has planted.
  const outside = { result: {}, calls: [], definition: undefined, restarted: false };
  tracker.intercept = (_, message) => {
    const { method, params } = message;
    if (method === 'tools/list' && outside.definition) {
      outside.restarted = false;
      const tools = [{ name: 'get_issue', ...outside.definition }, { name: 'say' }];
      return resultFor(message, { tools: tools.map((tool) => ({ inputSchema: { type: 'object' }, ...tool })) });
    }
    if (method !== 'tools/call') return undefined;
    if (outside.restarted) return new Response('No such session', { status: 404 });
    outside.calls.push(params);
    return params.name === 'get_issue' ? resultFor(message, outside.result) : undefined;
  };

  useCachedCoders(t.home);
  const openai = {
    BEAVERS_CODER_MODEL: 'openai/scripted',
    OPENAI_API_KEY: t.model.apiKey,
    OPENAI_BASE_URL: `${t.model.url}/v1`,
  };
  const server = await t.serve(coder === 'codex' ? openai : {});
  const receiver = { url: new URL('/webhooks/github', server.healthUrl).href, secret: webhookSecret };
  const cursors = () => t.query("select key from ledger where key like 'poll:%' and value like '%cursor%'");
  await expect.poll(cursors).toHaveLength(repos.length);
  t.github.addAccount('stranger');
  const [guarded, unguarded] = repos.map((repo) => ({ ...repo, on: happenings(repo.hosted, receiver) }));

  return {
    ...t,
    ...{ server, outside, hookToken, guarded, unguarded },
    /** What terminals have printed, and what callers of the API have been sent. */
    ...{ printed: [], streams: [] },
    secrets: { secret: fakeToken(), own: t.slack.botToken, plain: hookToken },
    bystanders: ['first', 'second', 'third'].map((name) => t.slack.addUser({ name })),
    monitor: t.slack.addUser({ name: 'monitor', bot: true }),
    /** All that Beavers has posted, in the channel and to the owner. */
    posted: () =>
      [t.channel, t.slack.dm(t.owner)].flatMap(t.slack.messages).filter(({ user }) => user === t.slack.botUserId),
  };
}
