import { readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { isIP } from 'node:net';
import { createSecureContext, getCACertificates, type SecureContext } from 'node:tls';
import { createMitmCA, generateCa, signCertificateNative } from '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-ca.js';
import { mintLeafCert } from '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-leaf.js';
import { BUNDLE_VARIABLES, type View } from '../view.ts';

interface Certificate {
  setSubject(names: { name: string; value: string }[]): void;
}

// It ships no types.
const require = createRequire(import.meta.url);
const { pki } = require('node-forge') as {
  pki: { certificateFromPem(pem: string): Certificate; certificateToPem(certificate: Certificate): string };
};

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** The certificates that the host trusts: Node's, the system's, and those that its variables name. */
export function trustedByHost({ trust }: View): string[] {
  const files = new Set(BUNDLE_VARIABLES.flatMap((name) => trust[name] ?? []));
  const texts = [...files].filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, 'utf8'));
  const all = [...getCACertificates('default'), ...getCACertificates('system'), ...texts].join('\n');
  return [...new Set(all.match(CERTIFICATE))];
}

/** One sandbox's certificate authority. Its key is only ever in this process's memory. */
export function newAuthority() {
  const { certPem, keyPem } = generateCa({ cn: 'Beavers sandbox' });
  const authority = createMitmCA({ caCertPem: certPem, caKeyPem: keyPem });
  const contexts = new Map<string, SecureContext>();

  function newContext(host: string): SecureContext {
    const minted = mintLeafCert(authority, host);
    const leaf = pki.certificateFromPem(minted.certPem);
    // Through a proxy, npm and pnpm check an IP address's certificate for this name. Others read the address beside it.
    if (isIP(host)) leaf.setSubject([{ name: 'commonName', value: 'localhost' }]);
    signCertificateNative(leaf, keyPem);
    const context = createSecureContext({ cert: pki.certificateToPem(leaf), key: minted.keyPem });
    contexts.set(host, context);
    return context;
  }

  return { certificate: certPem, contextFor: (host: string) => contexts.get(host) ?? newContext(host) };
}
