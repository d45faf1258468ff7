import { setImmediate } from 'node:timers/promises';

const BEGUN = /codex_login::auth::manager: Refreshing token/;
/** Codex reloads the login once it has written the new one. */
const ENDED = /codex_login::auth::manager: (Reloaded auth.* auth_changed_for_refresh=true|Failed to refresh token)/;
/** After this it goes on announcing refreshes, but sends none and logs no end. */
const REFUSED = /Failed to refresh token: Your access token could not be refreshed/;

/** Codex tells of a token refresh only in its log, and drops the refresh as soon as its input closes. */
export function watchRefreshes() {
  let refresh: PromiseWithResolvers<void> | undefined;
  let refused = false;
  return {
    env: { RUST_LOG: 'error,codex_login::auth::manager=info' },
    onLog(line: string): void {
      refused ||= REFUSED.test(line);
      if (BEGUN.test(line) && !refused) refresh ??= Promise.withResolvers();
      if (!ENDED.test(line)) return;
      refresh?.resolve();
      refresh = undefined;
    },
    async idle(): Promise<void> {
      // A line may be waiting in the pipe.
      await setImmediate();
      await refresh?.promise;
    },
  };
}
