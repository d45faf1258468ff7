import { hash, timingSafeEqual } from 'node:crypto';
import type { ForgeEvent, ReadWebhook } from '../../ports/forge-events.ts';
import type { Doors, Reply } from '../../ports/http.ts';
import { emission } from './reports.ts';
import { Backlog } from './starting.ts';

export interface HookParts {
  /** By the name of the source. */
  tokens: ReadonlyMap<string, string>;
  readWebhook: ReadWebhook;
  hearForge(events: ForgeEvent[]): Promise<void>;
  report(given: ReturnType<typeof emission.parse>): Promise<boolean>;
}

const refuse = (status: Reply['status'], error: string): Reply => ({ status, body: { error } });
const whenFull = (error: unknown) => (error instanceof Backlog ? refuse(503, error.message) : Promise.reject(error));
const digest = (text: string) => hash('sha256', text, 'buffer');

/** Beavers' own fields, if the body has them. An alert system's body is its own summary. */
function fieldsOf(body: string, isJson: boolean): object | string {
  if (!isJson) return { summary: body };
  try {
    const given = JSON.parse(body);
    const { kind, summary, urgent, dedupe_key, dedupeKey = dedupe_key } = given ?? {};
    return typeof summary === 'string' ? { kind, summary, urgent, dedupeKey } : { summary: JSON.stringify(given) };
  } catch {
    return 'The body is not JSON. Correct it, or send it as text/plain.';
  }
}

/** The two ways in over HTTP. Each answers once its event is stored. */
export const hookDoors = ({
  tokens,
  readWebhook,
  hearForge,
  report,
}: HookParts): Pick<Doors, 'webhook' | 'admitsHook' | 'hook'> => ({
  async webhook(delivery) {
    const read = await readWebhook(delivery);
    if (read.is === 'unsigned')
      return refuse(401, "The signature is wrong, or missing. The webhook's secret must equal GITHUB_WEBHOOK_SECRET.");
    if (read.is === 'malformed') return refuse(400, read.problem);
    return hearForge(read.events).then(() => ({ status: 202, body: { accepted: true } }), whenFull);
  },

  admitsHook(name, token) {
    const wanted = tokens.get(name.toLowerCase());
    return timingSafeEqual(digest(token), digest(wanted ?? '')) && wanted !== undefined;
  },

  async hook(name, { body, type, urgent }) {
    const fields = fieldsOf(body, /json/i.test(type) || (/^\s*\{/.test(body) && !/^text\//i.test(type)));
    if (typeof fields === 'string') return refuse(400, fields);
    const filled = Object.entries(fields).filter(([, value]) => value !== undefined && value !== null);
    const given = emission.safeParse({ kind: 'hook', urgent, ...Object.fromEntries(filled), source: name });
    if (!given.success)
      return refuse(400, given.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}.`).join(' '));
    return report(given.data).then((fresh) => ({ status: 202, body: { accepted: true, duplicate: !fresh } }), whenFull);
  },
});
