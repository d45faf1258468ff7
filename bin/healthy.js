// The container's health check: prints what /healthz says, and exits with 0 only if that is a 200.
const { BEAVERS_HOST: host = '', PORT: port = '8377' } = process.env;
const address = ['', '0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host.includes(':') ? `[${host}]` : host;
const url = `http://${address}:${port}/healthz`;

try {
  const response = await fetch(url, { signal: AbortSignal.timeout(8000) });
  console.log(await response.text());
  process.exitCode = response.ok ? 0 : 1;
} catch {
  console.log(`Nothing answers at ${url}.`);
  process.exitCode = 1;
}
