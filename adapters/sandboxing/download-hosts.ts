import { endpointOf, withoutCredentials } from './addresses.ts';
import type { Registries } from './registries.ts';
import { remembered } from './remembered.ts';

const INDEX_TIMEOUT_MS = 4000;

type Source = () => Promise<string[]>;

function sourcesOf({ pip, cargo }: Registries): Source[] {
  return [
    ...pip.map((index) => orNone(() => pipFileHosts(index))),
    ...(cargo ? [orNone(() => crateHosts(cargo.index))] : []),
  ];
}

/** Returns the function that lists each `host:port` that the indexes send their downloads to. */
export function downloadEndpoints(registries: Registries): Source {
  const sources = sourcesOf(registries);
  return async () => (await Promise.all(sources.map((source) => source()))).flat();
}

/** Tells whether an index sends its downloads to a `host:port`. No index is asked until a command needs to know. */
export function learnDownloadHosts(registries: Registries): (endpoint: string) => Promise<boolean> {
  const sources = sourcesOf(registries);
  return (endpoint) =>
    Promise.any(sources.map(async (source) => (await source()).includes(endpoint) || Promise.reject())).catch(
      () => false,
    );
}

/** One bad moment opens nothing, and does not close a registry for the sandbox's life. */
function orNone(source: Source): Source {
  const once = remembered(source);
  return () => once().catch(() => []);
}

/** An index has no field for its file host, so this reads the links of a package that nearly all of them carry. */
async function pipFileHosts(index: string): Promise<string[]> {
  const { url, text } = await readIndex(index, 'pip/');
  const links = [...text.matchAll(/href="([^"#]+\.(?:whl|tar\.gz))[?#"]/g)];
  return endpointsOf([url, ...links.map(([, link]) => URL.parse(link ?? '', url)?.href)]);
}

async function crateHosts(index: string): Promise<string[]> {
  const { url, text } = await readIndex(index, 'config.json');
  return endpointsOf([url, text && (JSON.parse(text) as { dl?: string }).dl]);
}

async function readIndex(index: string, path: string) {
  const response = await fetch(`${index.replace(/\/$/, '')}/${path}`, {
    headers: { accept: 'text/html, */*;q=0.1' },
    signal: AbortSignal.timeout(INDEX_TIMEOUT_MS),
  });
  const text = await response.text();
  if (response.status >= 500 || response.status === 429) throw new Error(`${index} answered ${response.status}.`);
  return { url: response.url, text: response.ok ? text : '' };
}

function endpointsOf(addresses: (string | undefined)[]): string[] {
  return [...new Set(addresses.flatMap((address) => withoutCredentials(address) ?? []).map(endpointOf))];
}
