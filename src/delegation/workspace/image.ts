import { hash } from 'node:crypto';
import { posix } from 'node:path';
import type { Checkout } from '../../../ports/change.ts';
import type { Staging } from '../../../ports/staging.ts';
import { DAY_MS } from '../../durations.ts';

const NODE_LOCKFILE = /^(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|yarn\.lock)$/;
const PINS_VERSIONS = /^(go\.sum|Cargo\.lock|pom\.xml)$/;
const DECIDES_DEPENDENCIES =
  /^(package\.json|pnpm-workspace\.yaml|\.pnpmfile\.[cm]js|\.npmrc|\.yarnrc.*|.*\.(patch|prisma|lock)|pyproject\.toml|setup\.(py|cfg)|.*(requirements|constraints).*\.txt|Pipfile|go\.(mod|work)|Cargo\.toml|rust-toolchain.*|Gemfile|.*\.gradle(\.kts)?)$/;

/** The files that decide what a set-up installs at this commit. */
async function dependenciesAt(staging: Staging, { stage }: Checkout, commit: string) {
  const files = [...(await staging.files(stage, commit))];
  const hasNodeLockfile = files.some(([path]) => NODE_LOCKFILE.test(path));
  const deciding = files.filter(([path]) => {
    const name = posix.basename(path);
    // With a lockfile, a changed manifest costs an install from the image's own cache, and no new image.
    if (name === 'package.json' && hasNodeLockfile) return false;
    return (
      /(^|\/)requirements\//.test(path) ||
      [NODE_LOCKFILE, PINS_VERSIONS, DECIDES_DEPENDENCIES].some((each) => each.test(name))
    );
  });
  return { deciding, pinned: hasNodeLockfile || files.some(([path]) => PINS_VERSIONS.test(path)) };
}

/**
 * The name of the image that suits these commits. It holds the base's name, so that what one branch's set-up left never
 * reaches another's. It also holds the day, or with a lockfile the week, so that an image cannot fall far behind.
 */
export async function imageFor(staging: Staging, at: [Checkout, commit: string][], now: number): Promise<string> {
  const parts = await Promise.all(
    at.map(async ([checkout, commit]) => {
      const { deciding, pinned } = await dependenciesAt(staging, checkout, commit);
      const { repository, base, folder } = checkout.target;
      const { install, setup, prelude } = checkout.recipe;
      const address = repository.kind === 'hosted' ? repository.cloneUrl : repository.path;
      return [address, base, folder, install, setup, prelude, deciding, Math.floor(now / DAY_MS / (pinned ? 7 : 1))];
    }),
  );
  return hash('sha256', JSON.stringify(parts));
}
