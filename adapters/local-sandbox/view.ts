import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { pathFolders } from '../sandboxing/host-programs.ts';
import { isWithin, realPath } from '../sandboxing/paths.ts';
import { PRIVATE_KEY_FOLDERS, systemPaths } from './system-paths.ts';
import type { Toolchains } from './toolchains.ts';

export interface ViewSettings {
  /** Beavers' own folder. It is never visible, and it tells this installation's sandboxes from others. */
  home: string;
  /** Host folders that stay invisible even below a visible one. */
  hidden: string[];
  /** More host folders to show, read-only. */
  readable: string[];
}

/** The part of the host that a sandbox sees. */
export interface View {
  readable: string[];
  hidden: string[];
  /** Programs by name that come before everything on `path`. */
  programs: Record<string, string>;
  path: string[];
  /** The host's variables that say which certificates and signing keys to trust. */
  trust: Record<string, string>;
}

/** Each names one file of certificates. */
export const BUNDLE_VARIABLES = [
  'CARGO_HTTP_CAINFO',
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'NODE_EXTRA_CA_CERTS',
  'PIP_CERT',
  'REQUESTS_CA_BUNDLE',
  'SSL_CERT_FILE',
];

export function viewOfHost(settings: ViewSettings, { node, others }: Toolchains): View {
  const hidden = [settings.home, ...settings.hidden, ...PRIVATE_KEY_FOLDERS].map(realPath);
  const userHome = realPath(homedir());
  const canShow = (path: string) => existsSync(path) && !hidden.some((folder) => isWithin(realPath(path), folder));
  const isNarrow = (path: string) => !isWithin(userHome, path);

  const toolchains = others.filter(({ root }) => isNarrow(root) && canShow(root));
  const certificates = [...BUNDLE_VARIABLES, 'SSL_CERT_DIR'].flatMap((name) => {
    const path = process.env[name] && realPath(process.env[name]);
    return path && isNarrow(path) && canShow(path) ? [[name, path] as const] : [];
  });
  const { COREPACK_INTEGRITY_KEYS, MAVEN_OPTS, JAVA_TOOL_OPTIONS } = process.env;
  const trustStore = /-Djavax\.net\.ssl\.trustStore=(\/\S+)/.exec(`${MAVEN_OPTS} ${JAVA_TOOL_OPTIONS}`)?.[1];
  const system = systemPaths();
  const shown = [
    // Programs use the usual name, and the sandbox must also allow what that name leads to.
    ...system,
    ...system.map(realPath),
    ...toolchains.flatMap(({ root, parts }) => parts.map((part) => join(root, part))),
    ...certificates.map(([, path]) => path),
    ...(trustStore ? [realPath(trustStore)].filter(isNarrow) : []),
    ...settings.readable.map(parseReadable),
  ].filter(canShow);
  // Beavers may be asked to change the very project whose Node it runs on. That one file says nothing about it.
  const showNode = !isWithin(node, realPath(settings.home));

  const toolchainBins = toolchains.filter(({ parts }) => parts.includes('bin')).map(({ root }) => join(root, 'bin'));
  const ownBins = toolchainBins.filter((bin) => !system.includes(bin));
  const isVisible = (path: string) => canShow(path) && shown.some((folder) => isWithin(path, folder));
  return {
    readable: [...outermost(shown), ...(showNode && !isVisible(node) ? [node] : [])],
    hidden,
    programs: Object.assign(showNode ? { node } : {}, ...toolchains.map(({ programs }) => programs)),
    path: [...new Set([...ownBins, ...pathFolders(), '/usr/bin', '/bin'].map(realPath))].filter(isVisible),
    trust: {
      ...Object.fromEntries(certificates),
      ...(trustStore && { MAVEN_OPTS: `-Djavax.net.ssl.trustStore=${realPath(trustStore)}` }),
      ...(COREPACK_INTEGRITY_KEYS !== undefined && { COREPACK_INTEGRITY_KEYS }),
    },
  };
}

function parseReadable(entry: string): string {
  const path = entry.replace(/^~(?=\/|$)/, homedir());
  if (isAbsolute(path) && existsSync(path) && realPath(path) !== '/') return realPath(path);
  throw new Error(
    `"${entry}" in [sandbox] readable or a repository's toolchains in beavers.toml must be the full path of an ` +
      'existing folder other than /. Correct it or remove it.',
  );
}

function outermost(paths: string[]): string[] {
  const unique = [...new Set(paths)];
  return unique.filter((path) => !unique.some((other) => other !== path && isWithin(path, other)));
}
