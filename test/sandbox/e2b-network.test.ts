import { describe, expect, test, vi } from 'vitest';
import { node, open } from './driver.ts';
import { useE2B } from './e2b-fixture.ts';
import { serve } from './host.ts';
import { onLinux, useLocalHost } from './local.ts';

useLocalHost();

const visit = (hosts: string[]) =>
  node(`(async () => {
    for (const host of ${JSON.stringify(hosts)}) {
      console.log(host, await fetch('http://' + host).then((reply) => reply.text(), () => 'closed'));
    }
  })()`);

describe.runIf(onLinux)('the network on E2B', () => {
  test('opens the registries, their download hosts and the listed hosts, also from an image', async () => {
    const [site, index] = await Promise.all([serve('open'), serve('<a href="http://files.test/pip-1.whl">')]);
    vi.stubEnv('npm_config_registry', 'http://npm.test/');
    vi.stubEnv('PIP_INDEX_URL', `${index.url}/pip`);
    const names = ['npm.test', 'files.test', 'listed.test', 'a.wild.test', 'other.test'];
    const { e2b, adapter } = await useE2B({ sites: Object.fromEntries(names.map((name) => [name, site.url])) });
    const sandboxes = adapter({ hosts: ['Listed.test:443', '*.wild.test'] });
    const cold = await open(sandboxes);
    await cold.sandbox.keepAs('a');
    const warm = await open(sandboxes, { image: 'a' });
    expect(warm.sandbox.warm).toBe(true);

    for (const { output } of [cold, warm]) {
      expect(await output(visit(names))).toBe(
        'npm.test open\nfiles.test open\nlisted.test open\na.wild.test open\nother.test closed\n',
      );
      expect(await output('npm config get registry')).toBe('http://npm.test/\n');
    }
    const network = {
      allowOut: ['listed.test', '*.wild.test', 'npm.test', 'files.test'],
      denyOut: ['0.0.0.0/0'],
      allowPublicTraffic: false,
    };
    expect(e2b.sandboxes.map((sandbox) => sandbox.network)).toEqual([network, network]);
  });

  test('opens no private registry, and no address that an index names', async () => {
    const index = await serve('<a href="http://192.0.2.1/pip-1.whl">');
    vi.stubEnv('PIP_INDEX_URL', `${index.url}/pip`);
    const { e2b, adapter } = await useE2B();
    await open(adapter());
    expect(index.requests).toEqual(['/pip/pip/']);
    expect(e2b.sandboxes[0]?.network).toMatchObject({ allowOut: [], denyOut: ['0.0.0.0/0'] });
  });

  test.each(['10.1.2.3', '127.0.0.1:80', 'localhost', '[::1]', 'listed.test:8443'])(
    'refuses to list %s, and creates nothing',
    async (host) => {
      const { e2b, adapter } = await useE2B();
      await expect(open(adapter({ hosts: [host] }))).rejects.toThrow(`cannot open "${host}" from [sandbox] hosts`);
      expect(e2b.requests).toEqual([]);
    },
  );
});
