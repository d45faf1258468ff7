import { createHash, randomBytes, randomUUID } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { imageContract } from './contract-images.ts';
import { limitContract } from './contract-limits.ts';
import { serviceContract } from './contract-services.ts';
import { type CreateSandboxes, node, open } from './driver.ts';
import { plant, serve, tempFolder } from './host.ts';

/** What every implementation of the sandbox port must do. */
export function sandboxContract(create: CreateSandboxes): void {
  imageContract(create);
  serviceContract(create);
  limitContract(create);

  describe('commands', () => {
    test('pass the check', async () => {
      await expect(create().check()).resolves.toBeUndefined();
    });

    test('start in their folder, and report their exit code and both outputs in order', async () => {
      const { run } = await open(create());
      await run('mkdir "a b"; echo one >"a b/file"');
      const result = await run('cat file; echo two >&2; echo three; echo four >/dev/stderr; exit 7', { cwd: 'a b' });
      expect(result).toEqual({
        exitCode: 7,
        output: 'one\ntwo\nthree\nfour\n',
        droppedBytes: 0,
        timedOut: false,
        blockedHosts: [],
      });
    });

    test('report a death by signal as a shell does, and add nothing to the output', async () => {
      const { run } = await open(create());
      expect(await run('kill -KILL $$')).toMatchObject({ exitCode: 137, output: '', timedOut: false });
    });

    test('do not run when their folder is missing or outside the workspace', async () => {
      const { run, output } = await open(create());
      expect((await run('touch ~/ran', { cwd: 'missing' })).exitCode).not.toBe(0);
      await expect(run('touch ~/ran', { cwd: '..' })).rejects.toThrow('outside the workspace');
      expect(await output('ls ~')).toBe('');
    });

    test('have no input, a UTF-8 locale, CI set and the usual umask', async () => {
      const { output } = await open(create());
      expect(await output('cat; printf é | wc -m | tr -d " "; echo $CI; umask')).toBe('1\ntrue\n0022\n');
    });

    test('arrive unaltered at any length', async () => {
      const { output } = await open(create());
      const text = `'single' "double" $HOME \`id\` $(id) !! \\ \\n \t \r \x01 \x7f * 🦫\n`.repeat(40_000);
      const digest = node(`console.log(require('crypto').hash('sha256', require('fs').readFileSync('text')))`);
      expect(await output(`cat >text <<'END'\n${text}END\n${digest}`)).toBe(
        `${createHash('sha256').update(text).digest('hex')}\n`,
      );
    });

    test('run at the same time, each with its own output', async () => {
      const { output } = await open(create());
      const names = ['a', 'b', 'c', 'd'];
      const meet = (name: string) => `touch ${name}; until [ $(ls | wc -l) = 4 ]; do sleep 0.05; done; echo ${name}`;
      expect(await Promise.all(names.map((name) => output(meet(name))))).toEqual(['a\n', 'b\n', 'c\n', 'd\n']);
    });

    test('leave files for the next one, with HOME and TMPDIR outside the workspace', async () => {
      const { run, output } = await open(create());
      await run('echo 1 >kept; echo 2 >~/kept; echo 3 >"$TMPDIR/kept"');
      expect(await output('cat kept ~/kept "$TMPDIR/kept"; ls -A')).toBe('1\n2\n3\nkept\n');
    });

    test('leave no process for the next one', async () => {
      const { run, output } = await open(create());
      await run('(while :; do echo >>beats; sleep 0.01; done) & until [ -e beats ]; do sleep 0.01; done');
      expect(await output('rm beats; sleep 0.3; ls')).toBe('');
    });

    test('are stopped at their timeout, and the sandbox lives on', async () => {
      const { run, output } = await open(create());
      const result = await run('sleep 600 & sleep 600', { timeoutMs: 300 });
      expect(result.timedOut).toBe(true);
      expect(result.exitCode).not.toBe(0);
      expect(await output('echo alive')).toBe('alive\n');
    });

    test('keep only the end of a gigabyte of output', async () => {
      const { run } = await open(create());
      const result = await run('head -c 1000000000 /dev/zero; printf "the end"', { keepBytes: 7 });
      expect(result).toEqual({ exitCode: 0, output: 'the end', droppedBytes: 1e9, timedOut: false, blockedHosts: [] });
    });

    test('never have their output cut inside a character', async () => {
      const { run } = await open(create());
      expect(await run('printf 🦫🦫', { keepBytes: 7 })).toMatchObject({ output: '🦫', droppedBytes: 4 });
    });

    test('can edit, commit and bundle any file of a checkout', async () => {
      const { run } = await open(create());
      await run('git init -q repo && mkdir repo/.vscode && touch repo/{.gitmodules,.bashrc,.mcp.json,.vscode/a}');
      const edit = 'for file in .gitmodules .bashrc .mcp.json .vscode/a .git/hooks/a; do echo "#" >$file; done';
      const commit = 'git config a.b c; git add -A; git commit -qm Edit; git bundle create -q ../out HEAD';
      expect(await run(`set -e; ${edit}; ${commit}; git ls-files`, { cwd: 'repo' })).toMatchObject({
        exitCode: 0,
        output: '.bashrc\n.gitmodules\n.mcp.json\n.vscode/a\n',
      });
    });
  });

  describe('isolation', () => {
    test("hides the host's files, and keeps them unchanged", async () => {
      const file = join(tempFolder(), 'secret');
      const secret = plant(file);
      const { output } = await open(create());
      expect(await output(`cat ${file} /proc/*/root${file}; echo changed >${file}`)).not.toContain(secret);
      expect(readFileSync(file, 'utf8')).toBe(secret);
    });

    test("hides the host's variables, also in /proc", async () => {
      const secret = randomUUID();
      vi.stubEnv('GITHUB_TOKEN', secret);
      const { output } = await open(create());
      const seen = await output('env; cat /proc/[0-9]*/environ');
      expect(seen).toContain('CI=true');
      expect(seen).not.toContain(secret);
    });

    test('hides one sandbox from another', async () => {
      const sandboxes = create();
      const [first, second] = await Promise.all([open(sandboxes), open(sandboxes)]);
      const file = (await first.output('echo private >file; echo "$PWD/file"')).trim();
      expect((await second.run(`cat ${file}`)).exitCode).not.toBe(0);
      expect(await first.output(`cat ${file}`)).toBe('private\n');
    });

    test("closes the host's loopback ports", async () => {
      const server = await serve('reached');
      const { output } = await open(create());
      expect(await output(node(`fetch('${server.url}').catch(() => console.log('closed'))`))).toBe('closed\n');
      expect(server.requests).toEqual([]);
    });
  });

  describe('putIn', () => {
    test('replaces a file, a folder or a link, and follows none', async () => {
      const file = join(tempFolder(), 'file');
      plant(file, 'new\n');
      const { sandbox, run, output } = await open(create());
      await run('echo old | tee file ~/aim; ln file twin; mkdir -p folder/a ~/in; ln -s ~/aim link; ln -s ~/in via');
      for (const name of ['file', 'folder', 'link', 'via', "-it's $new"]) await sandbox.putIn(file, name);
      expect(await output('cat file folder link via ./-it* twin ~/aim; ls ~/in; ls -A | wc -l | tr -d " "')).toBe(
        `${'new\n'.repeat(5)}old\nold\n6\n`,
      );
      expect(await output('echo more >>file && rm link && echo changed')).toBe('changed\n');
      expect(readFileSync(file, 'utf8')).toBe('new\n');
    });

    test('refuses a name that is not directly in the workspace, and a missing file', async () => {
      const file = join(tempFolder(), 'file');
      plant(file);
      const { sandbox, output } = await open(create());
      for (const name of ['', '.', '..', '../up', 'a/b', '/root']) {
        await expect(sandbox.putIn(file, name), name).rejects.toThrow('directly in the workspace');
      }
      await expect(sandbox.putIn(`${file}-missing`, 'name')).rejects.toThrow('ENOENT');
      expect(await output('ls -A')).toBe('');
    });
  });

  describe('takeOut', () => {
    test.each([0, 300_000])('copies a file of %i bytes, which is the limit', async (size) => {
      const bytes = randomBytes(size);
      const { sandbox, run } = await open(create());
      const original = join(tempFolder(), 'original');
      writeFileSync(original, bytes);
      await sandbox.putIn(original, 'in');
      await run('mkdir folder; cp in folder/out');
      const copy = join(tempFolder(), 'copy');
      await sandbox.takeOut('folder/out', copy, size);
      expect(readFileSync(copy).equals(bytes)).toBe(true);
    });

    test('refuses links, other kinds of file, larger files and paths outside', async () => {
      const host = tempFolder();
      plant(join(host, 'secret'), 'secret');
      const { sandbox, run } = await open(create());
      const made = await run(`set -e; echo small >small; ln -s small near; ln -s ${host}/secret far; ln -s ${host} via
        echo twin >twin; ln twin hard; mkfifo fifo; mkdir folder; head -c 101 /dev/zero >large; touch ~/file`);
      expect(made.exitCode).toBe(0);
      const copy = join(host, 'copy');
      const refused = ['near', 'far', 'via/secret', 'hard', 'fifo', 'fifo/a', 'folder', '.', 'large', 'missing'];
      for (const path of [...refused, '../home/file', join(host, 'secret')]) {
        await expect(sandbox.takeOut(path, copy, 100), path).rejects.toThrow(path);
        expect(existsSync(copy), path).toBe(false);
      }
    });

    test('never follows a link that a running command swaps in', async () => {
      const host = tempFolder();
      plant(join(host, 'file'), 'host');
      const { sandbox, run } = await open(create());
      await run(`mkdir real; printf inside >real/file; ln -s ${host} link`);
      const swapping = run(
        node(`const fs = require('fs');
          while (!fs.existsSync('stop')) for (const name of ['real', 'link']) {
            fs.renameSync(name, 'swapped');
            fs.renameSync('swapped', name);
          }`),
      );
      const copy = join(host, 'copy');
      const taken: string[] = [];
      while (taken.length < 50) {
        await sandbox.takeOut('swapped/file', copy, 100).then(
          () => taken.push(readFileSync(copy, 'utf8')),
          () => {},
        );
      }
      await run('touch stop');
      await swapping;
      expect(new Set(taken)).toEqual(new Set(['inside']));
    });
  });

  describe('death', () => {
    test('by kill rejects running and later calls, and is safe twice', async () => {
      const { sandbox, run } = await open(create());
      const running = expect(run('sleep 600')).rejects.toThrow('dead');
      await run('touch file');
      await Promise.all([sandbox.kill(), sandbox.kill(), running]);
      await expect(run('true')).rejects.toThrow('dead');
      await expect(sandbox.takeOut('file', join(tempFolder(), 'copy'), 1)).rejects.toThrow('dead');
      await expect(sandbox.putIn(import.meta.filename, 'file')).rejects.toThrow('dead');
      await expect(sandbox.serve('true', '.')).rejects.toThrow('dead');
      await expect(sandbox.keepAs('abc')).rejects.toThrow('dead');
    });

    test('comes at the end of the lifetime', async () => {
      const outlive = open(create(), { lifetimeMs: 2000 }).then(({ run }) => run('sleep 600'));
      await expect(outlive).rejects.toThrow('lifetime');
    });
  });
}
