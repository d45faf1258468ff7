import { describe, expect, test, vi } from 'vitest';
import { connect } from '../../adapters/e2b/service.ts';
import { withDefaults } from '../../adapters/e2b/settings.ts';
import { open } from './driver.ts';
import { isCreate, refuse, settingsFor, useE2B } from './e2b-fixture.ts';
import { serve } from './host.ts';
import { onLinux, useLocalHost } from './local.ts';

useLocalHost();

describe.runIf(onLinux)('failures on E2B', () => {
  test.each([
    [{ apiKey: 'e2b_wrong' }, /refused the key\. Set E2B_API_KEY/],
    [{ template: 'missing' }, /no template "missing"\. Build it/],
    [{ template: 'no-git' }, /"no-git" has no git\. Install it/],
    [{ template: 'no-bash' }, /"no-bash" has no bash\. Install it/],
  ])('name the cause and the fix of %o, and leave no sandbox', async (settings, message) => {
    const templates = { 'no-git': { without: ['git'] }, 'no-bash': { without: ['bash'] } };
    const { e2b, adapter } = await useE2B({ templates });
    await expect(adapter(settings).check()).rejects.toThrow(message);
    expect(e2b.sandboxes).toEqual([]);
  });

  test('of the check are forgotten, and its success is remembered', async () => {
    const { e2b, adapter } = await useE2B();
    const sandboxes = adapter();
    const restore = e2b.intercept(() => refuse(403, 'team is blocked'));
    await expect(sandboxes.check()).rejects.toThrow(/billing.*\n.*team is blocked/);
    restore();
    await sandboxes.check();
    await sandboxes.check();
    expect(e2b.requests.filter(isCreate).map(({ status }) => status)).toEqual([403, 201]);
    expect(e2b.sandboxes).toEqual([]);
  });

  test('by the rate of creation are waited out', async () => {
    const { e2b, adapter } = await useE2B({ createsPerSecond: 1 });
    const sandboxes = adapter();
    await Promise.all([open(sandboxes), open(sandboxes), open(sandboxes)]);
    expect(e2b.sandboxes).toHaveLength(3);
    expect(e2b.requests.map(({ status }) => status)).toContain(429);
  });

  test('by a full plan are waited out, and then explained', async () => {
    const { e2b, adapter } = await useE2B({ concurrency: 1 });
    const first = await open(adapter());
    const waiting = open(adapter());
    // More than the SDK's own four attempts.
    await expect.poll(() => e2b.requests.filter(({ status }) => status === 429).length).toBeGreaterThan(4);
    await first.sandbox.kill();
    expect(await (await waiting).output('echo alive')).toBe('alive\n');
    await expect(open(adapter({ patienceMs: 1 }))).rejects.toThrow(/limit on sandboxes at once.*larger plan/);
  });

  test("say that E2B ended a sandbox at the plan's longest life", async () => {
    const { adapter } = await useE2B({ maxLifetimeMs: 4000 });
    const outlive = open(adapter({ leaseMs: 3000 })).then(({ run }) => run('sleep 600'));
    await expect(outlive).rejects.toThrow(/dead: E2B ended it.*your plan/);
  });

  test('say that a sandbox is dead when it was killed between commands', async () => {
    const { e2b, adapter } = await useE2B();
    const { sandbox, run } = await open(adapter());
    await e2b.kill(e2b.sandboxes[0]?.id ?? '');
    await expect(run('true')).rejects.toThrow('dead: E2B ended it');
    await expect(sandbox.keepAs('a')).rejects.toThrow('dead: E2B ended it');
  });

  test.each([
    [undefined, undefined, 'https://sandbox.e2b.app'],
    ['own.invalid', undefined, 'https://49983-i1.own.invalid'],
    [undefined, 'cluster.invalid', 'https://49983-i1.cluster.invalid'],
  ])('with the domain %s, a sandbox that E2B places in %s is at %s', async (domain, placedIn, address) => {
    const { e2b } = await useE2B();
    const created = { sandboxID: 'i1', envdVersion: '0.6.4', domain: placedIn };
    e2b.intercept((request) => isCreate(request) && Response.json(created, { status: 201 }));
    const { api } = connect(withDefaults(settingsFor(e2b, { domain, sandboxUrl: undefined })));
    // Creating a sandbox sends nothing to it.
    expect(Reflect.get(await api.create('base'), 'envdApiUrl')).toBe(address);
  });

  test("never come from the SDK's own variables", async () => {
    const { e2b, adapter } = await useE2B();
    const decoy = await serve('');
    const variables = { E2B_API_URL: decoy.url, E2B_SANDBOX_URL: decoy.url, E2B_DEBUG: 'true', E2B_HTTP_VERSION: '9' };
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
    vi.stubEnv('E2B_API_KEY', e2b.environment.E2B_API_KEY);
    const sandboxes = adapter();
    await sandboxes.check();
    await sandboxes.reap();
    expect(decoy.requests).toEqual([]);
    expect(() => adapter({ apiKey: '' })).toThrow('Set E2B_API_KEY');
  });
});
