import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locks } from '../../ports/locks.ts';
import type { Installation } from './installation.ts';
import type { Service } from './service.ts';

export interface Lease {
  /** For the sandbox's metadata. */
  labels: Record<string, string>;
  expiresAt: number;
  release(): void;
}

const lockName = (slot: number) => `e2b-lease-${slot}`;

/**
 * A process owns a sandbox for as long as it holds the lock of a numbered slot. Slots are used again, so that locks do
 * not pile up, and a record says which lease has each.
 */
export function takeLease({ id, leases }: Installation, locks: Locks, lifetimeMs: number): Lease {
  for (let slot = 0; ; slot++) {
    const release = locks.take(lockName(slot));
    if (!release) continue;
    const lease = randomUUID();
    const expiresAt = Date.now() + lifetimeMs;
    writeFileSync(join(leases, String(slot)), lease);
    const expires = new Date(expiresAt).toISOString();
    return {
      labels: { beavers: id, process: String(process.pid), slot: String(slot), lease, expires },
      expiresAt,
      release,
    };
  }
}

function isHeld(labels: Record<string, string>, { leases }: Installation, locks: Locks): boolean {
  if (Date.parse(labels.expires ?? '') <= Date.now()) return false;
  const slot = Number(labels.slot);
  const record = join(leases, String(slot));
  if (!existsSync(record) || readFileSync(record, 'utf8') !== labels.lease) return false;
  const release = locks.take(lockName(slot));
  release?.();
  return !release;
}

export async function reapSandboxes(service: Service, installation: Installation, locks: Locks): Promise<void> {
  const { api, allPages, patiently } = service;
  const listed = await allPages(api.list({ query: { metadata: { beavers: installation.id } } }));
  for (const { sandboxId, metadata } of listed) {
    if (metadata.beavers !== installation.id || isHeld(metadata, installation, locks)) continue;
    await patiently(() => api.kill(sandboxId));
  }
}
