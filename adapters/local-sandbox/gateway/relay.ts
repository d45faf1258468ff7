import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import type { PackageSource } from '../../../ports/package-source.ts';
import type { Plan } from '../protocol.ts';
import { admission } from './admission.ts';
import { isArchive } from './downloads.ts';
import { Echo, echoFinder, withoutEcho } from './echo.ts';
import { otherHome } from './routing.ts';
import type { Send } from './upstream.ts';

/** Any other could change what a request means. With `Range`, an echoed token could be read in pieces. */
const ASKED = ['user-agent', 'if-none-match', 'if-modified-since'];
const ANSWERED = ['content-type', 'location', 'etag', 'last-modified', 'cache-control', 'vary', 'retry-after'];

/** npm posts these after every install, and goes on without an answer. */
const AUDIT = /\/-\/npm\/v1\/security\//;
const MAX_DISCARDED_BYTES = 64 * 1024;
const SETTING = '[[registries]] in beavers.toml';

const only = (headers: IncomingHttpHeaders, names: string[]) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => names.includes(name)));

function headersFor(url: URL, given: IncomingHttpHeaders, authorization: string | undefined) {
  const encoding = isArchive(url) ? 'identity' : 'gzip';
  // A parameter such as `charset` could ask for an echo that the search cannot read.
  const accept = given.accept?.replaceAll(/;(?!\s*q=)[^;,]*/g, '') ?? '*/*';
  return { ...only(given, ASKED), accept, 'accept-encoding': encoding, ...(authorization && { authorization }) };
}

function whyRefused(url: URL, status: number, source: PackageSource | undefined): string {
  if (source?.tokenEnv) {
    return (
      `${source.url} refused the token (${status}). Check that ${source.tokenEnv} holds one that may read the ` +
      `package, and whether the registry needs a user, under ${SETTING}.`
    );
  }
  if (source) return `${source.url} wants a token (${status}). Set token_env under ${SETTING}.`;
  return whyClosed(url);
}

function whyClosed(url: URL): string {
  if (!isArchive(url)) return `${url.host} is open only for downloads from a url of ${SETTING}.`;
  const folder = url.origin + (/^.*?\/(packages|files|download|\+f)\//.exec(url.pathname)?.[0] ?? '/');
  return `${url.host} was asked for a file outside its url. Set files_url, such as "${folder}", under ${SETTING}.`;
}

/** Returns the function that answers one request for a source's host. `tell` adds a line to the command's output. */
export function relay({ registries, credentials }: Plan, send: Send, tell: (line: string) => void) {
  const secrets = Object.values(credentials).flatMap((credential) => credential.secrets);
  const { admit, noteRedirect } = admission({ registries, credentials });

  return async (url: URL, request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const { method, headers } = request;
    const fail = (status: number, why: string, isNews = true) => {
      if (isNews) tell(why);
      if (response.headersSent) response.destroy();
      else response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error: why }));
    };
    if (method !== 'GET' && method !== 'HEAD') {
      return fail(403, `Refused a ${method} to ${url.host}, which is open for downloads only.`, !AUDIT.test(url.href));
    }
    const location = otherHome(url, headers['user-agent'] ?? '', registries);
    if (location) return void response.writeHead(302, { location }).end();

    const admitted = admit(url);
    if (!admitted) return fail(403, whyClosed(url));
    const { target, source, authorization } = admitted;
    const gone = new AbortController();
    response.once('close', () => response.writableFinished || gone.abort());
    try {
      const options = { method, headers: headersFor(url, headers, authorization), signal: gone.signal };
      const answer = await send(target, options);
      const status = answer.statusCode ?? 502;
      if (status === 401 || status === 403) {
        discard(answer);
        // After a 401, pip would wait for a password.
        return fail(403, whyRefused(url, status, source));
      }
      noteRedirect(url, answer);
      await deliver(answer, response, secrets);
    } catch (error) {
      if (error instanceof Echo || !gone.signal.aborted) fail(502, whyFailed(url, error as Error));
    }
  };
}

function whyFailed({ host }: URL, error: NodeJS.ErrnoException): string {
  if (error instanceof Echo) {
    return `${host} put its token into an answer, which was withheld. Check its url under ${SETTING}.`;
  }
  const { code = 'an unreadable answer' } = error;
  const fix = /CERT|SIGNATURE/.test(code)
    ? "If its authority is private, name that certificate's file in NODE_EXTRA_CA_CERTS for Beavers"
    : `Check the registry, and its url under ${SETTING}`;
  return `Cannot download from ${host} (${code}). ${fix}.`;
}

async function deliver(answer: IncomingMessage, response: ServerResponse, secrets: string[]): Promise<void> {
  const status = answer.statusCode ?? 502;
  const encoding = answer.headers['content-encoding']?.toLowerCase() ?? 'identity';
  // The body of a redirect or an error is of no use, and is where a server most often repeats the request.
  const hasBody = status < 300;
  const headers = only(answer.headers, hasBody && encoding === 'identity' ? [...ANSWERED, 'content-length'] : ANSWERED);
  try {
    if (echoFinder(secrets)(Object.values(headers).join('\n'))) throw new Echo();
    if (hasBody && !['identity', 'gzip'].includes(encoding)) throw new Error('The body cannot be searched.');
    response.writeHead(status, headers);
  } catch (error) {
    answer.destroy();
    throw error;
  }
  if (hasBody && response.req.method === 'GET') {
    return pipeline(answer, encoding === 'gzip' ? createGunzip() : new PassThrough(), withoutEcho(secrets), response);
  }
  discard(answer);
  response.end();
}

/** Reading a short body to its end keeps the connection. Nothing would ever stop an endless one. */
function discard(answer: IncomingMessage): void {
  let bytes = 0;
  answer.on('data', ({ length }: Buffer) => {
    bytes += length;
    if (bytes > MAX_DISCARDED_BYTES) answer.destroy();
  });
}
