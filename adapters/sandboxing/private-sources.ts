import type { PackageSource } from '../../ports/package-source.ts';
import { endpointOf } from './addresses.ts';
import type { Registries } from './registries.ts';

const PLACEHOLDER = 'added-outside-the-sandbox';
const USUAL_NPM_VARIABLES = ['NPM_TOKEN', 'NPM_AUTH_TOKEN', 'NODE_AUTH_TOKEN'];

export const addressesOf = ({ url, filesUrl }: PackageSource): string[] => (filesUrl ? [url, filesUrl] : [url]);

const ofKind = ({ sources = [] }: Registries, wanted: PackageSource['kind']) =>
  sources.filter(({ kind }) => kind === wanted);

/** The one index that pip, or Go, is told of. Given two, either would take a private name from the public one. */
export function soleIndex(registries: Registries, kind: 'pypi' | 'go'): PackageSource | undefined {
  const sources = ofKind(registries, kind);
  return sources.find(({ names }) => names.length === 0) ?? sources[0];
}

/** By npmrc key. */
export function npmRegistries(registries: Registries): Record<string, string> {
  const own = ofKind(registries, 'npm').flatMap(({ url, names }) =>
    names.length > 0 ? names.map((scope) => [`${scope}:registry`, url]) : [['registry', url]],
  );
  return { ...registries.npm, ...Object.fromEntries(own) };
}

export function pipIndexSettings(registries: Registries): string[] {
  const own = soleIndex(registries, 'pypi');
  const [index, ...extras] = own ? [own.url] : registries.pip;
  const unencrypted = plainHttpAddresses(registries, 'pypi').map(endpointOf);
  return [
    ...(index ? [`index-url = ${index}`, `extra-index-url = ${extras.join(' ')}`] : []),
    // With the port alone, pip would not match an address that leaves the port out.
    ...(unencrypted.length > 0 ? [`trusted-host = ${unencrypted.join(' ').replaceAll(/:80\b/g, '')}`] : []),
  ];
}

/** Yarn 2 and later read neither `.npmrc` nor the usual proxy variables. JSON is YAML too. */
export function yarnSettings(registries: Registries): string[] {
  const { registry, ...scoped } = npmRegistries(registries);
  const scopes = Object.entries(scoped).map(([key, url]) => [key.replace(/^@|:.*/g, ''), { npmRegistryServer: url }]);
  const variable = (name: string) => `\${${name}:-}`;
  const settings = {
    npmRegistryServer: registry,
    npmScopes: Object.fromEntries(scopes),
    unsafeHttpWhitelist: plainHttpAddresses(registries, 'npm').map((address) => new URL(address).hostname),
    httpProxy: variable('HTTP_PROXY'),
    httpsProxy: variable('HTTPS_PROXY'),
    // Node drops some tunnels through a proxy, and three retries are too few for a thousand packages.
    httpRetry: 8,
  };
  return [JSON.stringify(settings)];
}

const plainHttpAddresses = (registries: Registries, kind: PackageSource['kind']) =>
  ofKind(registries, kind)
    .flatMap(addressesOf)
    .filter((address) => address.startsWith('http:'));

export function goVariables(registries: Registries): Record<string, string> {
  const own = soleIndex(registries, 'go');
  if (!own) return { GOPROXY: [...registries.goProxies, 'direct'].join(',') };
  const prefixes = ofKind(registries, 'go').flatMap(({ names }) => names);
  // Without GONOPROXY, a repository's GOPRIVATE would send Go around the source.
  return { GOPROXY: own.url, GONOSUMDB: prefixes.join(','), GONOPROXY: 'none' };
}

/** A repository's own settings often name a token's variable, and pnpm and Yarn reject them when it is not set. */
export function tokenPlaceholders(registries: Registries): Record<string, string> {
  const named = (registries.sources ?? []).flatMap(({ tokenEnv }) => tokenEnv ?? []);
  const usual = ofKind(registries, 'npm').length > 0 ? USUAL_NPM_VARIABLES : [];
  return Object.fromEntries([...named, ...usual].map((name) => [name, PLACEHOLDER]));
}
