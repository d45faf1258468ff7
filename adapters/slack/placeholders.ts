import { setTimeout } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Progress } from '../../ports/message.ts';
import type { Exclusively } from '../../ports/replicas.ts';
import type { Destination } from '../../ports/trigger.ts';
import { type Api, isRefusal, retryAfterMs } from './api.ts';
import type { Place, Placing } from './placing.ts';
import { fitted, missingChunks, progressPart } from './progress-render.ts';
import { markerOf } from './render.ts';

interface Placeholder {
  key: string;
  place: Place;
  wanted: Progress;
  /** What its stream shows. Unset once it is changed by edits. */
  streamed?: Progress;
  streamIsOpen: boolean;
  sending?: Promise<unknown>;
}

// Slack's limits are for the whole workspace. Appends may use all of theirs; edits leave most to the answers.
const APPEND_GAP_MS = 600;
const EDIT_GAP_MS = 3000;
const UNAVAILABLE_MS = 60_000;
const IMPATIENT = { wait: false };

/** Live progress: as a stream where Slack allows one, and else as edits. It is paced, and never waits out a rate limit. */
export function slackPlaceholders(api: Api, placing: Placing, exclusively: Exclusively) {
  // Bounded, since another replica may be the one to finish a message.
  const open = new LRUCache<string, Placeholder>({ max: 5000 });
  const withoutStreams = new LRUCache<string, true>({ max: 5000, ttl: UNAVAILABLE_MS });

  /** Sends one placeholder at a time, each as it is by then. */
  function pacer(gapMs: number, send: (placeholder: Placeholder) => Promise<void>) {
    const due = new Set<Placeholder>();
    let draining = false;
    async function drain(): Promise<void> {
      draining = true;
      for (const placeholder of due) {
        due.delete(placeholder);
        if (open.get(placeholder.key) !== placeholder) continue;
        const sending = exclusively(`message ${placeholder.key}`, async () => {
          if (await placeholder.wanted.isCurrent()) await send(placeholder);
        }).then(() => undefined, retryAfterMs);
        placeholder.sending = sending;
        await setTimeout((await sending) ?? gapMs, undefined, { ref: false });
      }
      draining = false;
    }
    return (placeholder: Placeholder) => {
      due.add(placeholder);
      if (!draining) void drain();
    };
  }

  const editSoon = pacer(EDIT_GAP_MS, async (placeholder) => {
    await placing.edit(placeholder.place, progressPart(placeholder.key, placeholder.wanted), IMPATIENT);
    placeholder.streamIsOpen = false;
  });

  const appendSoon = pacer(APPEND_GAP_MS, async (placeholder) => {
    const { key, place, wanted, streamed } = placeholder;
    const chunks = streamed && missingChunks(key, wanted, streamed);
    try {
      if (!chunks) throw new Error('A stream cannot take text back.');
      if (chunks.length > 0) await api((client) => client.chat.appendStream({ ...place, chunks }), IMPATIENT);
      placeholder.streamed = wanted;
    } catch {
      placeholder.streamed = undefined;
      // Later, so that the edit is what `close` waits for, and not this call.
      setImmediate(editSoon, placeholder);
    }
  });

  async function startStream(
    { channel, thread, recipient }: Destination,
    key: string,
    progress: Progress,
  ): Promise<Place | undefined> {
    if (!thread || !recipient || withoutStreams.has(channel)) return undefined;
    const request = { channel, thread_ts: thread, recipient_user_id: recipient.id, recipient_team_id: recipient.team };
    try {
      const chunks = missingChunks(key, progress);
      const { ts = '' } = await api(
        (client) => client.chat.startStream({ ...request, chunks, task_display_mode: 'plan' }),
        IMPATIENT,
      );
      return { channel, ts };
    } catch (error) {
      if (retryAfterMs(error) !== undefined) return undefined;
      withoutStreams.set(channel, true);
      // With no clear refusal, the stream may have started. The next attempt looks for it.
      if (!isRefusal(error)) throw error;
      return undefined;
    }
  }

  return {
    async show(to: Destination, key: string, progress: Progress): Promise<void> {
      const wanted = fitted(progress);
      const known = open.get(key);
      if (known) {
        known.wanted = wanted;
        (known.streamed ? appendSoon : editSoon)(known);
        return;
      }
      let stream: Place | undefined;
      const put = () =>
        placing.once(to, markerOf(key, 0), async () => {
          stream = await startStream(to, key, wanted);
          return stream ?? placing.post(to, progressPart(key, wanted));
        });
      // In the order of the requests, since each becomes a reply.
      const { place } = await exclusively(`thread ${to.channel} ${to.thread}`, () =>
        exclusively(`message ${key}`, () => put().catch(put)),
      );
      open.set(key, { key, place, wanted, streamed: stream && wanted, streamIsOpen: stream !== undefined });
    },

    /** Makes way for the final message. No progress is sent after this. */
    async close(key: string): Promise<void> {
      const placeholder = open.get(key);
      open.delete(key);
      await placeholder?.sending;
      if (placeholder?.streamIsOpen) await placing.endStream(placeholder.place);
    },
  };
}
