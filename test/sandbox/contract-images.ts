import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { type CreateSandboxes, open } from './driver.ts';
import { plant, tempFolder } from './host.ts';

const image = 'c0ffee';

export function imageContract(create: CreateSandboxes): void {
  async function kept(command: string) {
    const sandboxes = create();
    const first = await open(sandboxes, { image });
    expect(await first.run(`set -e; ${command}`)).toMatchObject({ exitCode: 0, output: '' });
    await first.sandbox.keepAs(image);
    return { sandboxes, first };
  }

  // The local sandbox keeps no images on macOS.
  describe.runIf(process.platform === 'linux')('images', () => {
    test('give a later sandbox the workspace and the home, at the same paths', async () => {
      const { sandboxes, first } = await kept(
        'echo 1 >~/file; echo "echo 2" >tool; chmod +x tool; ln -s "$PWD/tool" ~/link; mkdir empty',
      );
      await sandboxes.reap();
      const [second, other] = await Promise.all([open(sandboxes, { image }), open(sandboxes, { image: 'beef' })]);
      expect([first, second, other].map(({ sandbox }) => sandbox.warm)).toEqual([false, true, false]);
      expect(await second.output('cat ~/file; ~/link; ls -A')).toBe('1\n2\nempty\ntool\n');
      expect(await second.output('echo $PWD $HOME')).toBe(await first.output('echo $PWD $HOME'));
      expect(await other.output('ls -A')).toBe('');
    });

    test('are changed neither by the sandbox that was kept nor by one that started from them', async () => {
      const { sandboxes, first } = await kept('mkdir folder; echo kept | tee file folder/file ~/file >/dev/null');
      const spoil = 'echo spoiled | tee -a file ~/file new >/dev/null; rm -r folder; cat file';
      expect(await first.output(spoil)).toBe('kept\nspoiled\n');
      const second = await open(sandboxes, { image });
      expect(await second.output(spoil)).toBe('kept\nspoiled\n');
      await Promise.all([first.sandbox.kill(), second.sandbox.kill()]);
      const third = await open(sandboxes, { image });
      expect(await third.output('cat file folder/file ~/file; ls')).toBe('kept\nkept\nkept\nfile\nfolder\n');
    });

    test('have folders that can be renamed, deleted and made again', async () => {
      const { sandboxes } = await kept('mkdir -p {moved,gone}/deep; echo kept | tee {moved,gone}/deep/file >/dev/null');
      const { run, output } = await open(sandboxes, { image });
      await run('mv moved renamed; rm -rf gone; mkdir gone');
      expect(await output('cat renamed/deep/file; ls -A . gone')).toBe('kept\n.:\ngone\nrenamed\n\ngone:\n');
    });

    test('are seen by takeOut and putIn as commands see them', async () => {
      const { sandboxes } = await kept(
        'mkdir folder; echo kept | tee same gone folder/file >/dev/null; ln -s same link',
      );
      const { sandbox, run, output } = await open(sandboxes, { image });
      const copy = join(tempFolder(), 'copy');
      await run('rm gone');
      await expect(sandbox.takeOut('gone', copy, 100)).rejects.toThrow('gone');
      await expect(sandbox.takeOut('link', copy, 100)).rejects.toThrow('link');
      await sandbox.takeOut('folder/file', copy, 100);
      expect(readFileSync(copy, 'utf8')).toBe('kept\n');
      plant(copy, 'new\n');
      await Promise.all([sandbox.putIn(copy, 'link'), sandbox.putIn(copy, 'folder')]);
      expect(await output('cat link folder same')).toBe('new\nnew\nkept\n');
    });

    test('can be kept from a sandbox that started from another', async () => {
      const { sandboxes } = await kept('touch old gone');
      const second = await open(sandboxes, { image });
      await second.run('rm gone; touch new');
      await second.sandbox.keepAs('beef');
      expect(await (await open(sandboxes, { image: 'beef' })).output('ls')).toBe('new\nold\n');
    });

    test('are whole when two sandboxes keep the same name at once', async () => {
      const sandboxes = create();
      const rivals = await Promise.all([open(sandboxes, { image }), open(sandboxes, { image })]);
      await Promise.all(rivals.map(({ run }, index) => run(`touch ${index}; echo ${index} >~/file`)));
      await Promise.all(rivals.map(({ sandbox }) => sandbox.keepAs(image)));
      expect(await (await open(sandboxes, { image })).output('ls; cat ~/file')).toMatch(/^(0\n0|1\n1)\n$/);
      expect(await Promise.all(rivals.map(({ output }) => output('ls')))).toEqual(['0\n', '1\n']);
    });

    test('have hexadecimal names', async () => {
      const sandboxes = create();
      await expect(open(sandboxes, { image: '../up' })).rejects.toThrow('hexadecimal');
      await expect((await open(sandboxes)).sandbox.keepAs('../up')).rejects.toThrow('hexadecimal');
    });
  });
}
