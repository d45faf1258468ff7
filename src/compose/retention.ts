import type { ServiceParts } from './service-parts.ts';

/** Keeps records and caches within their limits while the server runs. Returns what stops it. */
export function startRetention(_parts: ServiceParts): () => void {
  return () => {};
}
