import { openAsBlob } from 'node:fs';
import { rm, stat, writeFile } from 'node:fs/promises';
import { relative } from 'node:path';
import { assertPlainName } from '../sandboxing/names.ts';
import { inWorkspace } from '../sandboxing/paths.ts';
import { FOLDERS, runJob } from './jobs.ts';
import type { Machine } from './machine.ts';

/** The file API follows links, so it only ever reads and writes in a job's own folder. */
const PUT_IN = `
chmod "$mode" "$job/upload" && rm -rf "$workspace/$name" && mv -T "$job/upload" "$workspace/$name"
`;

const TAKE_OUT = `
refuse() { tell refusal "$1"; exit 1; }
irregular() { refuse 'it is not a regular file'; }

path=workspace/$path
cd "$workspace/.."
while part=./\${path%%/*}; do
  [[ -L $part ]] && irregular
  [[ -e $part ]] || refuse 'it does not exist'
  [[ $path == */* ]] || break
  above=$PWD
  cd -P "$part" && [[ .. -ef $above ]] || irregular
  path=\${path#*/}
done
read -r links size < <(stat -c '%h %s' "$part")
[[ -f $part && $links == 1 ]] || irregular
((size <= max_bytes)) || refuse "it has $size bytes, and the limit is $max_bytes"
dd if="$part" of="$job/download" iflag=nofollow,nonblock,count_bytes bs=1M count="$size" status=none || exit
trap - EXIT
`;

/** Returns the size of the file. */
export async function putIn(machine: Machine, hostFile: string, name: string): Promise<number> {
  assertPlainName(name);
  const { mode, size } = await stat(hostFile);
  const { exitCode, said } = await runJob(machine, {
    script: PUT_IN,
    values: { name, mode: mode & 0o100 ? 755 : 644 },
    files: { upload: await openAsBlob(hostFile) },
  });
  if (exitCode !== 0) throw new Error(`Cannot put ${name} into the sandbox: ${said}`);
  return size;
}

export async function takeOut(machine: Machine, path: string, hostFile: string, maxBytes: number): Promise<void> {
  const refusal = (reason: string) => new Error(`Cannot take ${path} out of the sandbox: ${reason}.`);
  const values = { path: relative(FOLDERS.workspace, inWorkspace(FOLDERS.workspace, path)), max_bytes: maxBytes };
  const { exitCode, facts, said, folder } = await runJob(machine, { script: TAKE_OUT, values });
  if (exitCode !== 0) throw refusal(facts.refusal ?? said);

  // The VM's word on the size is not taken.
  async function* withinLimit(content: AsyncIterable<Uint8Array>) {
    let bytes = 0;
    for await (const chunk of content) {
      bytes += chunk.length;
      if (bytes > maxBytes) throw new Error(`it has more than the limit of ${maxBytes} bytes`);
      yield chunk;
    }
  }

  try {
    const content = await machine.use('read from a sandbox', (vm, signal) =>
      vm.files.read(`${folder}/download`, { format: 'stream', user: 'user', signal }),
    );
    await writeFile(hostFile, withinLimit(content), { mode: 0o600 }).catch(async (error: Error) => {
      await rm(hostFile, { force: true });
      machine.assertAlive();
      throw refusal(error.message);
    });
  } finally {
    await machine
      .use('tidy a sandbox', (vm, signal) => vm.files.remove(folder, { user: 'user', signal }))
      .catch(() => {});
  }
}
