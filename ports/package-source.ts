/** A team's own package registry. This holds no secret, so it may be written into a sandbox and name an image. */
export interface PackageSource {
  kind: 'npm' | 'pypi' | 'go';
  /** Ends with a slash. */
  url: string;
  /** Where its archives lie, when that is not below `url`. Ends with a slash. */
  filesUrl?: string;
  /** The npm scopes, PyPI names or Go module prefixes that come from here alone. With none, every package does. */
  names: string[];
  /** The name of the variable that holds its token. */
  tokenEnv?: string;
}

/** What the host adds to a source's downloads. It never enters a sandbox. */
export interface SourceCredential {
  authorization: string;
  /** The token, in each spelling by which it could come back. */
  secrets: string[];
}

export interface PrivateSources {
  sources: PackageSource[];
  /** By a source's `url`. */
  credentials: Record<string, SourceCredential>;
}
