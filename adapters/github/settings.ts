export interface AppAuth {
  kind: 'app';
  appId: string | number;
  privateKey: string;
}

export interface GitHubSettings {
  apiUrl?: string | undefined;
  auth: { kind: 'token'; token: string } | AppAuth;
  /** Hears of each token minted for an App, before it is used. */
  onSecret(value: string): void;
  /** For one request. 15 seconds unless given. */
  timeoutMs?: number;
}

/** What an App's token is minted with. A personal token cannot be narrowed. */
export interface Grant {
  required: Record<string, 'read' | 'write'>;
  /** Asked for at read level, if the installation has them. */
  optional: string[];
  reach: 'repository' | 'owner';
}

export const apiUrlOf = (settings: GitHubSettings) => (settings.apiUrl || 'https://api.github.com').replace(/\/+$/, '');
