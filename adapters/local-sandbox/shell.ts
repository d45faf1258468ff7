import { quote } from '../sandboxing/quote.ts';

const MAX_FILE_KIB = 4 * 1024 * 1024;

/** Whatever started Beavers may have left files open, and Node passes those on. */
export const CLOSE_INHERITED_FILES = `for fd in /dev/fd/*; do fd=\${fd##*/}; ((fd < 3)) || eval "exec $fd>&-"; done`;

/** A shell on the host gets no start-up file and none of the sandbox's variables. */
export const HOST_SHELL = {
  program: '/bin/bash',
  flags: ['--noprofile', '--norc', '-c'],
  env: { PATH: '/usr/bin:/bin' },
};

/** Bash text, for inside the sandbox, that runs the command in the file `script`. */
export function runScript(script: string, cwd: string, env: Record<string, string>, first: string[] = []): string {
  const steps = [
    ...first,
    'umask 022',
    `ulimit -c 0 -f ${MAX_FILE_KIB} 2>/dev/null`,
    ...Object.entries(env).map(([name, value]) => `export ${name}=${quote(value)}`),
    `cd ${quote(cwd)} && exec /bin/bash ${quote(script)}`,
  ];
  // The shell around the brackets stays as process 1. It would print them whole if the script were killed.
  return `exec 2>/dev/null; (exec 2>&1\n${steps.join('\n')})`;
}
