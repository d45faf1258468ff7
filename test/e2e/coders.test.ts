import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { startE2B } from '../../standins/e2b/index.ts';
import { BREAK, COMMIT, call, changeScript, FIX, order, setUp, toolResults } from '../support/beavers.ts';
import { useCachedCoders } from '../support/coders.ts';

const SANDBOXES = process.platform === 'linux' ? ['local', 'E2B'] : ['local'];
// Encoded, so that the redactor cannot be what hides a key.
const LOOK = `(env; cat /proc/*/environ /proc/*/cmdline 2>/dev/null) | tr '\\0' '\\n' | sort -u | gzip | base64`;

test.each(['built-in', 'codex', 'claude-code'].flatMap((coder) => SANDBOXES.map((sandbox) => [coder, sandbox])))(
  'the %s coder makes and repairs a change in the %s sandbox, where its key is not to be seen',
  async (name, sandbox) => {
    const e2b = sandbox === 'E2B' ? await startE2B() : undefined;
    if (e2b) onTestFinished(() => e2b.close());
    const coder = [
      call('bash', { command: `${LOOK}; ${BREAK} && ${COMMIT}` }),
      { text: 'Done.' },
      call('bash', { command: `git checkout HEAD~ src && ${FIX}` }),
      { text: 'Repaired.' },
    ];
    const t = await setUp(changeScript(FIX, order(), { coder }), { toml: `coder = "${name}"`, env: e2b?.environment });
    useCachedCoders(t.home);
    const openai = {
      BEAVERS_CODER_MODEL: 'openai/scripted',
      OPENAI_API_KEY: t.model.apiKey,
      OPENAI_BASE_URL: `${t.model.url}/v1`,
    };
    await t.serve(name === 'codex' ? openai : {});
    expect((await t.change()).receipt).toMatch(/^Receipt: published\n[\s\S]*`npm test` passed/);

    const seen = gunzipSync(
      Buffer.from(toolResults(t.requestsBy('coder').at(-1))[0].split('[')[0], 'base64'),
    ).toString();
    expect(seen).toContain('CI=true');
    for (const key of [t.model.apiKey, t.github.token, ...(e2b ? [e2b.environment.E2B_API_KEY] : [])])
      expect(seen).not.toContain(key);
    expect([t.repo.hosted.pullRequests.length, e2b?.sandboxes ?? [], e2b?.snapshots.length ?? 1]).toEqual([1, [], 1]);
  },
);
