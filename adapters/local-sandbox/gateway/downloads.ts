import type { PackageSource } from '../../../ports/package-source.ts';

const ARCHIVE = /\.(tgz|zip|whl|egg|tar(\.(gz|bz2|xz))?)(\.metadata)?$/;

/** What package managers read besides archives. A registry has many other pages, and none of them gets the token. */
const PACKAGE_PAGE = {
  // The second form is a tarball of GitHub Packages.
  npm: /^((@[^/]+\/)?[a-z\d][^/]*(\/(\d[^/]*|latest))?|@[^/]+\/[^/]+|download\/@[^/]+\/[^/]+\/\d[^/]*\/[\da-f]+)$/i,
  pypi: /^[a-z\d][^/]*\/?$/i,
  go: /\/@(latest|v\/(list|[^/]+\.(info|mod)))$|^sumdb\/[^/]+\/(supported|latest|(lookup|tile)\/.+)$/,
};

/** Those of npm, Artifactory and Nexus, even where one is spelled like a package or an archive. */
const ACCOUNT_PAGE =
  /^((artifactory|nexus)\/)?(-|_\w*|auth|whoami|access\/api|api\/(security|npm\/([^/]+\/)?(auth|-))|service\/(rest|local))(\/|$)/i;

/** Leaves out all that a server might read as another path: dots alone, `;`, `\`, a second encoding, an empty part. */
const PLAIN_PATH = /^((?!\.+(\/|$))[\w@+!~.=-]+(\/|$))+$/;

export const isArchive = ({ pathname }: URL): boolean => ARCHIVE.test(pathname);

/** The decoded rest of an address below `base`, if it is there and can be read in one way only. */
export function pathBelow(url: URL, base: string): string | undefined {
  const address = url.origin + url.pathname;
  if (!address.startsWith(base)) return undefined;
  try {
    const path = decodeURIComponent(address.slice(base.length));
    return PLAIN_PATH.test(path) ? path : undefined;
  } catch {
    return undefined;
  }
}

/** The source whose token a GET or HEAD of this address is given. The longest base decides. */
export function sourceOfDownload(url: URL, sources: PackageSource[]): PackageSource | undefined {
  const isDownload = (base: string, page?: RegExp) => {
    const path = pathBelow(url, base);
    return path !== undefined && !ACCOUNT_PAGE.test(path) && (ARCHIVE.test(path) || page?.test(path));
  };
  const longestFirst = sources.toSorted((first, second) => second.url.length - first.url.length);
  return (
    longestFirst.find(({ kind, url: base }) => isDownload(base, PACKAGE_PAGE[kind])) ??
    longestFirst.find(({ filesUrl }) => filesUrl && isDownload(filesUrl))
  );
}
