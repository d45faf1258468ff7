import type { Snapshot } from '../../../ports/code-reader.ts';
import type { Check, Recipe } from '../../../ports/recipe.ts';
import type { RepositorySettings } from '../../repository-settings.ts';
import { detect } from './detect.ts';
import { checkOf, projectAt } from './project.ts';
import { KNOWN_SERVICES } from './services.ts';
import { exported, npmTool, word } from './shell.ts';

const KIND_BY_NAME = [
  ['tests', /test|spec/i],
  ['format', /format|fmt|prettier/i],
  ['lint', /lint|clippy|vet|ruff/i],
  ['types', /type|tsc|mypy|pyright/i],
] as const;

function toolchain(entry: string): { install?: string; prelude: string[] } {
  const [, name, version = ''] = /^(node|go)@(.+)/.exec(entry) ?? [];
  if (name === 'node') return npmTool(entry);
  if (name === 'go') {
    const release = `go${version}${version.split('.').length < 3 ? '.0' : ''}`;
    return { install: 'go version', prelude: exported({ GOTOOLCHAIN: release }) };
  }
  const bin = word(`${entry}/bin`);
  return { install: `ls ${bin} >/dev/null`, prelude: [`export PATH=${bin}:"$PATH"`] };
}

function checksOf({ checks, test }: RepositorySettings, detected: Check[]): Check[] {
  if (checks) {
    return checks.map(({ name, run, folder, paths, minutes }) => ({
      name,
      kind: KIND_BY_NAME.find(([, pattern]) => pattern.test(name))?.[0] ?? 'lint',
      command: run,
      folder,
      paths,
      timeoutMs: minutes && minutes * 60_000,
    }));
  }
  if (test === undefined) return detected;
  return [...detected.filter(({ kind }) => kind !== 'tests'), ...(test ? [checkOf('tests', test)] : [])];
}

/** From the settings, else from the base commit. Never from anything that a coder wrote. */
export async function recipeFor(snapshot: Snapshot, base: string, settings: RepositorySettings): Promise<Recipe> {
  const detected = await detect(await projectAt(snapshot, base));
  const services = settings.services.map((service) =>
    typeof service === 'string'
      ? { name: service, ...KNOWN_SERVICES[service] }
      : { name: service.name, command: service.run, ready: service.ready, prelude: [] },
  );
  const tools: { install?: string; prelude?: string[] }[] = [
    ...settings.toolchains.map(toolchain),
    detected,
    ...services,
  ];
  const { setup, refresh } = settings.setup === undefined ? detected : { setup: settings.setup, refresh: undefined };
  return {
    install: tools.flatMap(({ install }) => install ?? []).join(' && '),
    setup,
    refresh,
    prelude: [...tools.flatMap(({ prelude = [] }) => prelude), ...exported(settings.env)],
    services: services.map(({ name, command, ready }) => ({ name, command, ready })),
    checks: settings.verify_in_ci && !settings.checks ? [] : checksOf(settings, detected.checks),
    leftToCi: settings.verify_in_ci ? checksOf({ ...settings, checks: undefined }, detected.checks) : undefined,
    packages: settings.checks ? undefined : detected.packages,
  };
}
