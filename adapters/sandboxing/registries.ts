import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { PackageSource } from '../../ports/package-source.ts';
import { withoutCredentials } from './addresses.ts';
import { ask } from './host-programs.ts';
import { keptAnswer } from './kept-answers.ts';

/** Where the host's package managers download from. No address holds a user, password or query. */
export interface Registries {
  /** By npmrc key: `registry`, or `@scope:registry`. */
  npm: Record<string, string>;
  /** The main index comes first. */
  pip: string[];
  goProxies: string[];
  goSums?: { setting: string; address: string };
  cargo?: { index: string; isMirror: boolean };
  /** Where Maven gets what Central has. */
  maven?: { address: string; isMirror: boolean };
  /** Yarn 1's registry, which its lockfiles name in every address. */
  yarn?: string;
  /** The team's own, from the settings. They come before the host's. */
  sources?: PackageSource[];
}

type CargoConfig = Partial<
  Record<'source' | 'registries', Record<string, { 'replace-with'?: string; registry?: string; index?: string }>>
>;

const webAddresses = (words: (string | undefined)[]) => words.flatMap((word) => withoutCredentials(word) ?? []);
const captured = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, found = '']) => found);

/**
 * None of these questions uses the network. A package manager that is missing or broken opens nothing. The slow ones'
 * answers are kept in `home`.
 */
export async function askRegistries(home: string, sources?: PackageSource[]): Promise<Registries> {
  const [npm, pip, go, cargo, maven, yarn] = await Promise.all([
    askNpm(),
    keptPip(home),
    askGo(),
    askCargo().catch(() => undefined),
    keptAnswer(home, { program: 'mvn', variables: /^(MAVEN_|M2_|_?JAVA_|JDK_)/, ask: askMaven }),
    askYarn(home),
  ]);
  return { npm, pip, ...go, cargo, maven, yarn, sources };
}

async function askNpm(): Promise<Registries['npm']> {
  // `npm config get` and `--json` both withhold an address that has a password in it.
  const { stdout } = await ask('npm', ['config', 'list', '--long', '--no-json', '--logs-max=0']);
  const settings = [...stdout.matchAll(/^((?:@[\w.-]+:)?registry) = "(.+)"/gm)];
  return Object.fromEntries(settings.flatMap(([, key, value]) => webAddresses([value]).map((url) => [key, url])));
}

async function keptPip(home: string): Promise<string[]> {
  const { stdout: installation } = await ask('python3', ['-c', 'import sys; print(sys.prefix)']);
  return keptAnswer(home, { program: 'python3', installation, variables: /^(PIP_|PYTHON|XDG_CONFIG_)/, ask: askPip });
}

async function askPip() {
  // Only the help shows the index in force when it is the built-in one.
  const [help, config] = await Promise.all([
    ask('python3', ['-m', 'pip', 'install', '--help'], { COLUMNS: '2000', NO_COLOR: '1' }),
    ask('python3', ['-m', 'pip', 'config', 'list', '--verbose']),
  ]);
  const main = /--index-url .*?\(default:?\s+(\S+?)\)/s.exec(help.stdout)?.[1];
  const extras = captured(config.stdout, /\.extra-index-url='(.*)'/g).flatMap((list) => list.split(/\s|\\n/));
  const answer = [...new Set(webAddresses([main, ...extras]))];
  const files = captured(config.stdout, /will try loading '(.+)'$/gm);
  return { answer, files: main && files.length > 0 ? files : undefined };
}

async function askGo(): Promise<Pick<Registries, 'goProxies' | 'goSums'>> {
  const [proxies = '', sums = ''] = (await ask('go', ['env', 'GOPROXY', 'GOSUMDB'])).stdout.split('\n');
  const [nameAndKey = '', url] = sums.split(' ');
  const address = withoutCredentials(url ?? `https://${nameAndKey.split('+')[0]}`);
  // Without an address of its own, the sum database is asked through the proxy first.
  const setting = url ? `${nameAndKey} ${address}` : nameAndKey;
  return {
    goProxies: webAddresses(proxies.split(/[,|]/)),
    goSums: address && nameAndKey !== 'off' ? { setting, address } : undefined,
  };
}

async function askCargo(): Promise<Registries['cargo']> {
  const mirror = await cargoMirror();
  const index = withoutCredentials(mirror ? /^sparse\+(.*)/.exec(mirror)?.[1] : await cargoBuiltInIndex());
  return index ? { index, isMirror: mirror !== undefined } : undefined;
}

/** Stable Cargo has no command that prints its settings. */
async function cargoMirror(): Promise<string | undefined> {
  const file = join(process.env.CARGO_HOME ?? join(homedir(), '.cargo'), 'config');
  const text = await Promise.any([readFile(`${file}.toml`, 'utf8'), readFile(file, 'utf8')]).catch(() => undefined);
  if (!text) return undefined;
  const { source, registries } = (await import('smol-toml')).parse(text) as CargoConfig;
  const name = source?.['crates-io']?.['replace-with'];
  return name && (source?.[name]?.registry ?? registries?.[name]?.index);
}

/** Given a proxy of no known kind, Cargo connects to nothing and names the address that it wanted. */
async function cargoBuiltInIndex(): Promise<string | undefined> {
  // A home of its own, so that it never waits for the lock of a build on the host.
  const noNetwork = { CARGO_HTTP_PROXY: 'none://none', CARGO_NET_RETRY: '0', NO_PROXY: '', no_proxy: '' };
  const { stderr } = await withEmptyFolder((home) =>
    ask('cargo', ['search', 'any'], { CARGO_HOME: home, ...noNetwork }),
  );
  return /(https:\/\/\S+\/)config\.json/.exec(stderr)?.[1];
}

/** Asked offline for a plugin that it does not have, Maven names the repository, or the mirror, that it would ask. */
async function askMaven() {
  const MAVEN_OPTS = `-XX:TieredStopAtLevel=1 ${process.env.MAVEN_OPTS ?? ''}`;
  const { stdout } = await withEmptyFolder((empty) =>
    ask('mvn', ['-X', '--offline', '--batch-mode', `-Dmaven.repo.local=${empty}`, 'none:none:1:none'], { MAVEN_OPTS }),
  );
  const [, id, url] = /Cannot access (\S+) \((\S+)\) in offline mode/.exec(stdout) ?? [];
  const address = withoutCredentials(url);
  const settings = captured(stdout, /Reading \w+ settings from '?(.+?)'?$/gm);
  const startUp = ['/usr/local/etc/mavenrc', '/etc/mavenrc', join(homedir(), '.mavenrc')];
  return {
    answer: address ? { address, isMirror: id !== 'central' } : undefined,
    files: address && settings.length > 0 ? [...settings, ...startUp] : undefined,
  };
}

async function askYarn(home: string): Promise<string | undefined> {
  const installed = withoutCredentials((await ask('yarn', ['config', 'get', 'registry'])).stdout);
  return installed ?? keptAnswer(home, { program: 'corepack', variables: /^COREPACK_/, ask: askCorepack });
}

/** Where Yarn is not installed, Corepack would fetch it from Yarn's own registry, and says so when kept offline. */
async function askCorepack() {
  const { stderr } = await withEmptyFolder((COREPACK_HOME) =>
    ask('corepack', ['yarn@1.22.22', '--version'], { COREPACK_HOME, COREPACK_NPM_REGISTRY: '' }),
  );
  const answer = /(https:\/\/[\w.-]+\/)yarn\//.exec(stderr)?.[1];
  return { answer, files: answer ? [] : undefined };
}

async function withEmptyFolder<Result>(use: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'beavers-survey-'));
  return use(folder).finally(() => rm(folder, { recursive: true, force: true }));
}
