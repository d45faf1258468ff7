import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { closeSync, constants, copyFileSync, existsSync, mkdirSync, openSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test, vi } from 'vitest';
import { open } from './driver.ts';
import { plant, tempFolder } from './host.ts';
import { local, onLinux, useLocalHost } from './local.ts';

useLocalHost();

const putOnPath = (folder: string) => vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);

test('a readable folder is read-only, and shows neither the home nor a hidden folder within it', async () => {
  const shared = join(tempFolder(), 'shared [1]');
  const shown = plant(join(shared, 'file'));
  const secrets = ['home/.env', 'home/memory/note', 'repo/file'].map((file) => plant(join(shared, file)));
  const homeByLink = join(tempFolder(), 'link');
  symlinkSync(join(shared, 'home'), homeByLink);
  const { run, output } = await open(
    local({ home: homeByLink, hidden: [join(shared, 'repo')], readable: [shared, join(shared, 'home/memory')] }),
  );
  const seen = await output(`cd '${shared}'; cat file home/.env home/memory/note repo/file`);
  expect(seen).toContain(shown);
  for (const secret of secrets) expect(seen).not.toContain(secret);
  expect((await run(`echo changed >'${shared}/file'`)).exitCode).not.toBe(0);
});

test('a hidden file is closed within a readable folder', async () => {
  const folder = tempFolder();
  const [secret, beside] = [plant(join(folder, 'key')), plant(join(folder, 'beside'))];
  const { output } = await open(local({ readable: [folder], hidden: [join(folder, 'key')] }));
  const seen = await output(`cat ${folder}/*`);
  expect([seen.includes(beside), seen.includes(secret)]).toEqual([true, false]);
});

test('a hidden folder is closed even within a system folder', async () => {
  const { run } = await open(local({ hidden: ['/usr/share'] }));
  expect((await run('ls -d /usr/share/*')).exitCode).not.toBe(0);
  expect((await run('ls /usr/bin/env')).exitCode).toBe(0);
});

test("the host's settings and keys are closed", async () => {
  const { output } = await open(local());
  const closed = '/etc/{shadow,ssh,npmrc,pip.conf,gitconfig,ssl/private,maven/settings.xml} /usr/{,local/}etc/npmrc';
  expect(await output(`for path in /etc/passwd ${closed}; do [ -r $path ] && echo $path; done`)).toBe('/etc/passwd\n');
});

test('a project on PATH shows its Node and nothing else', async () => {
  const project = tempFolder();
  const secrets = ['.env', 'node_modules/.bin/tool', 'node_modules/node/.npmrc'].map((file) => join(project, file));
  for (const file of secrets) plant(file);
  const projectNode = join(project, 'node_modules/node/bin/node');
  mkdirSync(join(projectNode, '..'));
  copyFileSync(process.execPath, projectNode, constants.COPYFILE_FICLONE);
  symlinkSync(projectNode, join(project, 'node_modules/.bin/node'));
  putOnPath(join(project, 'node_modules/.bin'));
  const { output } = await open(local({ hidden: [project] }));
  expect(await output(`node -p process.execPath; cat ${secrets.join(' ')} 2>/dev/null`)).toBe(`${projectNode}\n`);
});

test("a version manager's npm and Python work, without the settings beside them", async () => {
  const manager = tempFolder();
  plant(join(manager, 'lib/node_modules/npm/bin/npm-cli.js'), '#!/bin/sh\necho managed npm');
  plant(join(manager, 'python/bin/python3'), '#!/bin/sh\necho managed python');
  plant(join(manager, 'shims/python3'), `#!/bin/sh\necho ${manager}/python`);
  symlinkSync('../lib/node_modules/npm/bin/npm-cli.js', join(manager, 'shims/npm'));
  const secrets = ['etc/npmrc', 'python/pip.conf', 'credentials.toml'].map((file) => join(manager, file));
  for (const file of secrets) plant(file);
  putOnPath(join(manager, 'shims'));
  const { output } = await open(local());
  expect(await output(`npm; python3; cat ${secrets.join(' ')} 2>/dev/null`)).toBe('managed npm\nmanaged python\n');
});

test('a toolchain installed straight into the home folder does not open it', async () => {
  const userHome = tempFolder();
  const secret = plant(join(userHome, 'bin/deploy'));
  plant(join(userHome, 'bin/python3'), `#!/bin/sh\necho ${userHome}`);
  putOnPath(join(userHome, 'bin'));
  vi.stubEnv('HOME', userHome);
  const { output } = await open(local());
  expect(await output(`cat ${userHome}/bin/deploy`)).not.toContain(secret);
});

test('a certificate bundle is passed in, without its neighbours', async () => {
  const folder = tempFolder();
  const bundle = plant(join(folder, 'bundle.pem'));
  plant(join(folder, 'key.pem'));
  vi.stubEnv('REQUESTS_CA_BUNDLE', join(folder, 'bundle.pem'));
  const { output } = await open(local());
  expect(await output(`cat "$REQUESTS_CA_BUNDLE" ${folder}/key.pem 2>/dev/null`)).toBe(bundle);
});

test("no start-up file runs on the host: not the host's, and not one that a command wrote", async () => {
  const userHome = tempFolder();
  const [secret, trace] = [randomUUID(), join(userHome, 'ran')];
  const startUp = `export LEAK=${secret}; [ -d ${userHome} ] && touch ${trace}`;
  for (const file of ['.bashrc', '.profile']) plant(join(userHome, file), startUp);
  vi.stubEnv('HOME', userHome);
  vi.stubEnv('SSH_CLIENT', 'makes bash read its start-up file');
  const { run, output } = await open(local());
  expect(await output('env')).not.toContain(secret);
  await run(`echo '${startUp}' | tee ~/.bashrc ~/.profile`);
  expect(await output('env')).not.toContain(secret);
  expect(existsSync(trace)).toBe(false);
});

test.runIf(onLinux)("a command's variables do not reach the shell that runs on the host", async () => {
  const { output } = await open(local());
  const names = (await output('cat /proc/1/environ')).split('\0').map((variable) => variable.split('=')[0]);
  expect(names).toContain('PATH');
  expect(names).not.toContain('HOME');
});

test('a file that Beavers inherited open stays outside', async () => {
  const file = join(tempFolder(), 'secret');
  const secret = plant(file);
  const descriptor = openSync(file, 'r');
  const owner = spawn(process.execPath, [join(import.meta.dirname, 'owner.ts'), tempFolder(), 'cat <&40; echo done'], {
    stdio: ['ignore', 'pipe', ...Array<'ignore'>(38).fill('ignore'), descriptor],
  });
  closeSync(descriptor);
  const seen = owner.stdout && (await text(owner.stdout));
  expect(seen).toContain('done');
  expect(seen).not.toContain(secret);
});

test.runIf(onLinux)("/tmp is writable, and is not the host's", async () => {
  const file = `/tmp/${randomUUID()}`;
  const { output } = await open(local());
  expect(await output(`echo written >${file}; cat ${file}`)).toBe('written\n');
  expect(existsSync(file)).toBe(false);
});

test('core dumps are off and files have a size limit, for good', async () => {
  const { output } = await open(local());
  expect(await output('ulimit -Hc; ulimit -Hf')).toBe('0\n4194304\n');
});

test.runIf(onLinux)("the kernel's settings are read-only", async () => {
  const { output } = await open(local());
  expect(await output('find /proc/sys /proc/sysrq-trigger /sys -type f -writable 2>/dev/null; echo none')).toBe(
    'none\n',
  );
});
