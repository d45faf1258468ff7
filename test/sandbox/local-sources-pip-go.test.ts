import { hash, randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { which } from '../../adapters/sandboxing/host-programs.ts';
import { certify, configOf, entry, files, host, PROXIED_HOST, run } from '../support/registries.ts';
import { open } from './driver.ts';
import { tempFolder } from './host.ts';
import { local, onLinux, useLocalHost } from './local.ts';

useLocalHost();

const token = randomUUID();
const sandboxWith = (...entries: object[]) => {
  const toml = entries.map((fields) => entry({ token_env: 'ACME_TOKEN', ...fields })).join('');
  return open(local(configOf(toml, { ACME_TOKEN: token }).registries()));
};

async function zip(contents: Record<string, string>): Promise<Buffer> {
  const archive = join(tempFolder(), 'archive.zip');
  const script = `import json, sys, zipfile
with zipfile.ZipFile(sys.argv[1], 'w') as z: [z.writestr(*file) for file in json.loads(sys.argv[2]).items()]`;
  await run('python3', ['-c', script, archive, JSON.stringify(contents)]);
  return readFileSync(archive);
}

function trusted(name: string) {
  const tls = certify(name);
  vi.stubEnv('SSL_CERT_FILE', tls.authorityFile);
  return { host: name, tls };
}

describe.runIf(onLinux && which('python3'))('pip', () => {
  const basic = `Basic ${btoa(`deploy:${token}`)}`;
  const INSTALL = 'python3 -m pip install --quiet --no-cache-dir --target lib';
  const SHOW = 'cat lib/*.py';

  async function project(name: string, version: string, origin: string) {
    const module = name.replace('-', '_');
    const [info, wheel] = [`${module}-${version}.dist-info`, `/packages/${module}-${version}-py3-none-any.whl`];
    return {
      [`/simple/${name}/`]: `<a href="../..${wheel}">${name}</a>`,
      [wheel]: await zip({
        [`${module}.py`]: `# ${origin} ${name}\n`,
        [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n`,
        [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
        [`${info}/RECORD`]: '',
      }),
    };
  }

  async function indexes(scheme: string) {
    const lookalikes = {
      ...(await project('acme-rates', '9.0', 'public')),
      ...(await project('acme-gone', '9.0', 'public')),
    };
    const everyone = await host(files({ ...lookalikes, ...(await project('open-lib', '1.0', 'public')) }), {
      host: '127.0.0.1',
    });
    vi.stubEnv('PIP_INDEX_URL', `${everyone.url}/simple`);
    const place = scheme === 'https' ? trusted(PROXIED_HOST) : {};
    const own = await host(files(await project('acme-rates', '1.0', 'private'), basic), place);
    const source = { kind: 'pypi', url: `${own.url}/simple`, files_url: `${own.url}/packages`, user: 'deploy' };
    return { everyone, own, source };
  }

  test.each([
    ['http', ''],
    ['https', ''],
    ['https', '--index-url'],
    ['https', '--extra-index-url'],
  ])('over %s, takes a private name from its source, and others from the public index %s', async (scheme, option) => {
    const { everyone, own, source } = await indexes(scheme);
    const { output } = await sandboxWith({ ...source, packages: ['Acme_*'] });
    const requirements = `${option && `${option} ${own.url}/simple`}\nacme-rates\nopen-lib`;
    expect(await output(`echo '${requirements}' >r.txt; ${INSTALL} -r r.txt; ${SHOW}`)).toBe(
      '# private acme-rates\n# public open-lib\n',
    );
    expect(await output(`${INSTALL} acme-gone`)).toContain('No matching distribution');
    expect(everyone.lines().filter((line) => line.includes('acme'))).toEqual([]);
  });

  test('asks only a source that lists no packages', async () => {
    const { everyone, source } = await indexes('http');
    const { output } = await sandboxWith(source);
    expect(await output(`${INSTALL} acme-rates; ${SHOW}`)).toBe('# private acme-rates\n');
    expect(await output(`${INSTALL} open-lib`)).toContain('No matching distribution');
    expect(everyone.lines()).toEqual([]);
  });

  test('is told of files_url when archives lie outside the url', async () => {
    const { own, source } = await indexes('http');
    const { output } = await sandboxWith({ kind: 'pypi', url: source.url, user: 'deploy' });
    expect(await output(`${INSTALL} acme-rates`)).toContain(`Set files_url, such as "${own.url}/packages/"`);
    expect(own.withToken()).toEqual(['GET /simple/acme-rates/']);
  });
});

describe.runIf(onLinux && which('go') && which('python3'))('Go', () => {
  async function module(path: string, version: string, origin: string) {
    const base = `/go/${path.replaceAll(/[A-Z]/g, (letter) => `!${letter.toLowerCase()}`)}/@v`;
    const manifest = `module ${path}\n`;
    return {
      [`${base}/list`]: version,
      [`${base}/${version}.info`]: JSON.stringify({ Version: version }),
      [`${base}/${version}.mod`]: manifest,
      [`${base}/${version}.zip`]: await zip({
        [`${path}@${version}/go.mod`]: manifest,
        [`${path}@${version}/sub/sub.go`]: `// ${origin}\npackage sub\n`,
      }),
    };
  }

  /** Well formed, which is enough for Go to ask. */
  function sumDatabaseKey(name: string): string {
    const key = Buffer.alloc(33, 1);
    const id = hash('sha256', Buffer.concat([Buffer.from(`${name}\n`), key])).slice(0, 8);
    return `${name}+${id}+${key.toString('base64')}`;
  }

  /** Go spells `!` in two ways. */
  const proxyOf = (byPath: Record<string, string | Buffer>, authorization?: string) => (request, response) =>
    files(byPath, authorization)(Object.assign(request, { url: decodeURI(request.url) }), response);

  test('takes each module from its one home, and keeps private ones from the sum database', async () => {
    // Go uses no proxy for any loopback address.
    const place = trusted('127.0.0.1');
    vi.stubEnv('NODE_EXTRA_CA_CERTS', place.tls.authorityFile);
    const everyone = await host(
      proxyOf({
        ...(await module('corp.test/Team/rates', 'v1.9.0', 'public')),
        ...(await module('corp.test/Team/gone', 'v1.9.0', 'public')),
        ...(await module('open.test/lib', 'v1.0.0', 'public')),
      }),
      place,
    );
    const first = await host(
      proxyOf(await module('corp.test/Team/rates', 'v1.0.0', 'first'), `Bearer ${token}`),
      place,
    );
    const second = await host(proxyOf(await module('labs.test/tax', 'v1.0.0', 'second'), `Bearer ${token}`), place);
    vi.stubEnv('GOPROXY', `${everyone.url}/go`);
    vi.stubEnv('GOSUMDB', `${sumDatabaseKey('sums.test')} ${everyone.url}/sums`);
    const { run, output } = await sandboxWith(
      { kind: 'go', url: `${first.url}/go`, modules: ['corp.test/Team'] },
      { kind: 'go', url: `${second.url}/go`, modules: ['labs.test'] },
    );
    const origin = (path: string) => `head -1 $(go list -f '{{.Dir}}' ${path})/sub.go`;
    const get = (path: string) => `go get ${path} && ${origin(path)}`;
    await run('go mod init shop');
    expect(await output(`export GOPRIVATE=corp.test; ${get('corp.test/Team/rates/sub')}`)).toMatch(/\/\/ first\n$/);
    expect(await output(get('labs.test/tax/sub'))).toMatch(/\/\/ second\n$/);
    expect(await output(get('corp.test/Team/gone/sub'))).toContain('404');
    expect(everyone.lines()).toEqual([]);

    expect(await output(get('open.test/lib/sub'))).toContain('/sums/lookup/open.test/lib@v1.0.0');
    expect(await output(`export GOSUMDB=off; ${get('open.test/lib/sub')}`)).toMatch(/\/\/ public\n$/);
    expect(everyone.withToken()).toEqual([]);
  });
});
