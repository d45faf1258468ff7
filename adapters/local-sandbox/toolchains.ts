import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { ask, pathFolders, which } from '../sandboxing/host-programs.ts';
import { realPath } from '../sandboxing/paths.ts';

export interface Toolchain {
  /** Where it is installed. Only the named parts are shown, since settings and credentials often lie beside them. */
  root: string;
  parts: string[];
  /** Its programs by name, when it has no `bin` of its own. */
  programs?: Record<string, string>;
}

export interface Toolchains {
  /** One file, which may lie in any project's node_modules. */
  node: string;
  others: Toolchain[];
}

const NODE_PROGRAMS = ['npm', 'npx', 'corepack', 'pnpm', 'yarn'];
const NODE_PACKAGE = /^.*\/(node_modules\/(npm|corepack|pnpm|yarn)|yarn-v[\d.]+)(?=\/)/;

/** Each tool says where it really lives, which sees through nvm, pyenv, rustup and virtual environments alike. */
export async function findToolchains(): Promise<Toolchains> {
  const [node, python, go, rust] = await Promise.all([
    askPath('node', '-p', 'process.execPath'),
    askPath('python3', '-c', 'import sys; print(sys.base_prefix)'),
    askPath('go', 'env', 'GOROOT'),
    askPath('rustc', '--print', 'sysroot'),
  ]);
  const nodeFile = node ?? realPath(process.execPath);
  const installed = (root: string | undefined, ...parts: string[]) => (root ? [{ root, parts }] : []);
  return {
    node: nodeFile,
    others: [
      ...NODE_PROGRAMS.flatMap((name) => nodePackage(name, nodeFile)),
      ...installed(dirname(dirname(nodeFile)), 'include/node'),
      ...installed(python, 'bin', 'lib', 'lib64', 'include', 'Python', 'Resources'),
      ...installed(go, 'bin', 'lib', 'pkg', 'src', 'go.env', 'VERSION'),
      ...installed(rust, 'bin', 'lib', 'libexec'),
      ...installed(javaHome(), 'bin', 'lib', 'conf', 'include', 'jmods', 'jre', 'release'),
      ...installed(mavenHome(), 'bin', 'boot', 'lib', 'conf/logging'),
    ],
  };
}

async function askPath(name: string, ...args: string[]): Promise<string | undefined> {
  const { stdout } = await ask(name, args);
  return isAbsolute(stdout) ? realPath(stdout) : undefined;
}

/** A version manager's shim leads to no package, but then the real program is beside Node. */
function nodePackage(name: string, node: string): Toolchain[] {
  for (const folder of [...pathFolders(), dirname(node)]) {
    const found = which(name, [folder]);
    const program = found && realPath(found);
    const root = program && NODE_PACKAGE.exec(program)?.[0];
    if (root) return [{ root, parts: ['.'], programs: { [name]: program } }];
  }
  return [];
}

function javaHome(): string | undefined {
  const java = which('java');
  const homes = [java && dirname(dirname(realPath(java))), process.env.JAVA_HOME];
  const home = homes.find((folder) => folder && existsSync(join(folder, 'release')));
  return home && realPath(home);
}

function mavenHome(): string | undefined {
  const maven = which('mvn');
  const home = maven && dirname(dirname(realPath(maven)));
  return home && existsSync(join(home, 'bin/m2.conf')) ? home : undefined;
}
