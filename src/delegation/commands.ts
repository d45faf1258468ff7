import type { Commands } from '../../ports/change.ts';
import type { Snapshot } from '../../ports/code-reader.ts';

interface Project {
  /** Every file in the repository. */
  files: Set<string>;
  text(path: string): Promise<string>;
}

type Detector = (project: Project) => Promise<Commands | undefined>;

export interface PackageManifest {
  scripts?: Record<string, string>;
  [key: string]: unknown;
}

export function parseManifest(text = ''): PackageManifest {
  try {
    return JSON.parse(text.replace(/^\ufeff/, '')) ?? {};
  } catch {
    return {};
  }
}

const node: Detector = async ({ files, text }) => {
  const manifest = parseManifest(await text('package.json'));
  const script = manifest.scripts?.test;
  if (typeof script !== 'string' || script.includes('no test specified')) return undefined;
  const pinned = /^(pnpm|yarn)@\d+\.\d+\.\d+/.exec(String(manifest.packageManager))?.[0];
  if (files.has('pnpm-lock.yaml')) {
    const pnpm = `npx --yes ${pinned ?? 'pnpm'}`;
    return { setup: `${pnpm} install --frozen-lockfile`, test: `${pnpm} test` };
  }
  if (files.has('yarn.lock') && pinned?.match(/^yarn@[2-9]/)) {
    const yarn = `npx --yes --package ${pinned.replace('yarn', '@yarnpkg/cli-dist')} yarn`;
    // Yarn 2 and later read neither the usual proxy variable nor npm's registry.
    const network = 'YARN_HTTPS_PROXY=$HTTPS_PROXY YARN_NPM_REGISTRY_SERVER=$(npm config get registry)';
    return { setup: `${network} ${yarn} install --immutable`, test: `${yarn} test` };
  }
  if (files.has('yarn.lock'))
    return { setup: 'npx --yes yarn@1 install --frozen-lockfile', test: 'npx --yes yarn@1 test' };
  const install = files.has('package-lock.json') ? 'npm ci' : 'npm install --no-package-lock';
  // Run even when the base has no dependencies, since the change may add one.
  return { setup: `${install} --no-audit --no-fund`, test: 'npm test' };
};

const python: Detector = async ({ files, text }) => {
  if (!files.values().some((file) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(file))) return undefined;
  const project = await text('pyproject.toml');
  const requirements = [...files].filter((file) => /^requirements([-_/](dev|tests?))?\.txt$/.test(file));
  const isPackage = files.has('setup.py') || /^\[(project|build-system)\]/m.test(project);
  if (!isPackage && requirements.length === 0 && !files.has('pytest.ini') && !project) return undefined;
  const groups = /^\[dependency-groups\][\s\S]*?(?=^\[\w|$(?![\s\S]))/m.exec(project)?.[0] ?? '';
  const group = ['tests', 'test', 'dev'].find((name) => new RegExp(`^${name} *=`, 'm').test(groups));
  const wanted = [...(isPackage ? ['-e ".[test,tests]"'] : []), ...requirements.map((file) => `-r ${file}`), 'pytest'];
  const pip = '~/venv/bin/pip install --quiet';
  const steps = ['python3 -m venv ~/venv', ...(group ? [`${pip} --upgrade pip`] : [])];
  return {
    setup: [...steps, `${pip} ${wanted.join(' ')}${group ? ` --group ${group}` : ''}`].join(' && '),
    test: '~/venv/bin/python -m pytest',
  };
};

const go: Detector = async ({ files }) =>
  files.has('go.mod') && files.values().some((file) => file.endsWith('_test.go'))
    ? { setup: 'go mod download', test: 'go test ./...' }
    : undefined;

const cargo: Detector = async ({ files }) =>
  files.has('Cargo.toml') ? { setup: 'cargo fetch', test: 'cargo test' } : undefined;

const make: Detector = async ({ text }) =>
  /^test *:/m.test(await text('Makefile')) ? { test: 'make test' } : undefined;

/** From the settings, else from the base commit. Never from anything that the coder wrote. */
export async function commandsFor(snapshot: Snapshot, base: string, configured: Commands = {}): Promise<Commands> {
  const project: Project = {
    files: new Set(await snapshot.files(base)),
    async text(path) {
      const entry = await snapshot.read(base, path);
      return entry.kind === 'file' ? new TextDecoder().decode(entry.bytes) : '';
    },
  };
  for (const detect of [node, python, go, cargo, make]) {
    const found = await detect(project);
    if (found) return { ...found, ...configured };
  }
  return configured;
}
