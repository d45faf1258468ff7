export interface Check {
  /** Labels its line on the receipt. */
  name: string;
  /** Without a passing check of the kind `tests`, a change reads "not tested". */
  kind: 'format' | 'lint' | 'types' | 'tests';
  command: string;
  /** Relative to the checkout. */
  folder: string;
  /** Globs. It runs when a changed file matches one; with none, always. */
  paths?: string[];
  timeoutMs?: number;
}

export interface Service {
  name: string;
  command: string;
  /** Succeeds once the service answers. */
  ready: string;
}

/** How to set a repository up and check it. It comes from the settings and the base branch, never from a coder. */
export interface Recipe {
  /** Runs before `setup`, once, and fills the home. */
  install?: string;
  setup?: string;
  /** Stands in for `setup` where `node_modules` and the home are already right for the lockfile. May be empty. */
  refresh?: string;
  /** Shell lines that come before every command. */
  prelude: string[];
  services: Service[];
  checks: Check[];
  /** Set when CI has the last word: the checks that it is taken to run. */
  leftToCi?: Check[];
  /** Globs for a monorepo's packages. A change outside them all calls for every check. */
  packages?: string[];
}
