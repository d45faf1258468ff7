export interface HostedRepository {
  kind: 'hosted';
  /** `owner/name`. */
  name: string;
  cloneUrl: string;
  webUrl: string;
  defaultBranch: string;
  private: boolean;
}

export interface FolderRepository {
  kind: 'folder';
  /** The last part of the path. */
  name: string;
  path: string;
}

export type Repository = HostedRepository | FolderRepository;

/**
 * The value of the `Authorization` header that git sends to a repository's clone address.
 * `rejected` is one that the server turned away: another is given, if one can be had.
 */
export type GitAuthorization = (repo: string, need?: { changesCi: boolean; rejected?: string }) => Promise<string>;

export interface RepositoryHost {
  describe(repo: string): Promise<HostedRepository>;
  /** Every repository of this owner that the credential can see. */
  list(owner: string): Promise<HostedRepository[]>;
}
