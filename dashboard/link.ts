import type { Passes } from '../ports/dashboard.ts';

export const LINK_MINUTES = 10;

/** The secret follows a #, so no request, log or referrer holds it, and fetching the link does not use it up. */
export async function signInLink(passes: Passes, origin: string): Promise<string> {
  return `${origin}/dashboard/sign-in#${await passes.issue('link', LINK_MINUTES * 60_000)}`;
}
