import { homeFiles } from '../sandboxing/furnishings.ts';
import type { Registries } from '../sandboxing/registries.ts';
import { FOLDERS, runJob } from './jobs.ts';
import type { Machine } from './machine.ts';
import { ISOLATE } from './supervisor.ts';

const NOT_RUNNABLE = [126, 127];

const PREPARE = `
for program in git awk base64 dd grep setsid stat tail tee unshare wc; do
  [[ -x $(type -P $program) ]] || { tell missing $program; exit 1; }
done
${ISOLATE} true || exit 1
rm -rf "$temporary"
mkdir -p "$workspace" "$home" "$temporary" && tell disk "$(disk_used)"
`;

/** Proves that the template will do, and furnishes a home unless it came with an image. Returns the disk in use. */
export async function prepare(machine: Machine, template: string, registries: Registries, warm: boolean) {
  const home = warm ? [] : Object.entries(homeFiles(registries, FOLDERS.home));
  const files = Object.fromEntries(home.map(([name, text]) => [`${FOLDERS.home}/${name}`, text]));
  const { exitCode, facts, said } = await runJob(machine, { script: PREPARE, files });
  const diskUsed = Number(facts.disk);
  if (Number.isInteger(diskUsed)) return diskUsed;
  const missing = NOT_RUNNABLE.includes(exitCode) ? 'bash' : facts.missing;
  throw new Error(
    missing
      ? `The E2B template "${template}" has no ${missing}. Install it there and build the template again, or use another.`
      : `The E2B template "${template}" cannot run commands apart from each other. It needs user namespaces, GNU ` +
          `coreutils and util-linux 2.35 or newer, as in Debian 11 and Ubuntu 22.04.\nIt said: ${said}`,
  );
}
