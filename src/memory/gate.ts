import { createHash } from 'node:crypto';
import pLimit from 'p-limit';
import type { NoteStore, NoteWriter } from '../../ports/note-store.ts';
import type { Audience, Destination } from '../../ports/trigger.ts';
import { code, codeBlock, line } from '../conversation/message.ts';
import type { Outbox } from '../conversation/outbox.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { oneLine } from '../secrets/sanitise.ts';
import { messageOf, shortCommit } from '../text.ts';
import { CORE_BYTES, contentLines, filesFor, renderCore } from './core.ts';

export interface GateParts {
  store: NoteStore;
  redactor: Redactor;
  outbox: Outbox;
  owner: Destination;
  /** Arranges a call of `announce` that survives a crash or an outage. */
  announceSoon(): Promise<void>;
}

export interface Edit {
  path: string;
  audience: Audience;
  /** Gets the file as it is at the moment of writing, so no write rests on a stale read. */
  change(text: string): string;
  /** Who said it, and where. */
  source: string;
}

const FILE_BYTES = 64 * 1024;
const meaning = (text: string) => contentLines(text).join(' ').replace(/\s+/g, ' ').trim();

/** The one way into memory: every write is screened, committed and announced. Prompts see only what is committed. */
export class MemoryGate {
  readonly #parts: GateParts;
  readonly #oneAnnouncer = pLimit(1);
  readonly #reported = new Set<string>();

  constructor(parts: GateParts) {
    this.#parts = parts;
  }

  /** Takes in what people edited by hand, so that this very request sees it. */
  async read(audience: Audience): Promise<{ path: string; text: string }[]> {
    const { store } = this.#parts;
    const readOne = async (path: string) => {
      try {
        const { onDisk, committed } = await this.#versions(path);
        if (onDisk === committed) return { path, text: committed };
        await store.write((writer) => this.#adoptHandEdit(path, writer));
      } catch (error) {
        await this.#reportRefusal(path, messageOf(error));
      }
      return { path, text: (await store.committed(path)) ?? '' };
    };
    return Promise.all(filesFor(audience).map(readOne));
  }

  async recall(audience: Audience): Promise<string> {
    return renderCore(await this.read(audience)).text;
  }

  /** Says whether anything changed. Rejects, with the reason, what it will not store. */
  write({ path, audience, change, source }: Edit): Promise<boolean> {
    const { store } = this.#parts;
    return store.write(async (writer) => {
      await this.#adoptHandEdit(path, writer);
      const before = (await store.committed(path)) ?? '';
      const after = change(before);
      if (meaning(after) === meaning(before)) return false;

      const files = await Promise.all(
        filesFor(audience).map(async (file) => ({
          path: file,
          text: file === path ? after : ((await store.committed(file)) ?? ''),
        })),
      );
      if (after.length > before.length && !renderCore(files).whole) {
        throw new Error(`Memory is full (${CORE_BYTES} bytes). Remove or merge lines in the same edit.`);
      }
      await this.#commit(
        writer,
        path,
        after,
        `Update ${path}\n\n${await this.#parts.redactor.redact(oneLine(source))}`,
      );
      return true;
    });
  }

  /** Git itself records what the owner has seen, so a commit made at any moment, by anyone, is announced. */
  announce(): Promise<void> {
    const { store, outbox, owner } = this.#parts;
    return this.#oneAnnouncer(async () => {
      for (const { id, commit, subject, body, diff } of await store.unannounced()) {
        const changes = diff.replace(/^(diff --git|index|new file mode) .*\n/gm, '');
        const blocks = [line(code(shortCommit(commit)), ` ${subject}\n${body}`.trimEnd()), codeBlock(changes)];
        await outbox.show(owner, `memory:${id}`, { title: 'Memory changed', blocks });
        await store.markAnnounced(commit);
      }
    });
  }

  async #versions(path: string): Promise<{ onDisk: string; committed: string }> {
    const { store } = this.#parts;
    const [onDisk = '', committed = ''] = await Promise.all([store.onDisk(path), store.committed(path)]);
    return { onDisk, committed };
  }

  async #adoptHandEdit(path: string, writer: NoteWriter): Promise<void> {
    const { onDisk, committed } = await this.#versions(path);
    if (onDisk !== committed) await this.#commit(writer, path, onDisk, `Update ${path}\n\nEdited on disk.`);
  }

  async #commit(writer: NoteWriter, path: string, text: string, message: string): Promise<void> {
    if (Buffer.byteLength(text) > FILE_BYTES)
      throw new Error(`${path} is larger than ${FILE_BYTES} bytes. Shorten it.`);
    const [secret] = await this.#parts.redactor.find(text);
    if (secret) {
      const lineNumber = text.slice(0, secret.start).split('\n').length;
      throw new Error(
        `Line ${lineNumber} of ${path} would hold ${secret.kind}. Memory keeps no credentials: take it out.`,
      );
    }
    await writer.commit(path, text, message);
    await this.#parts.announceSoon();
  }

  async #reportRefusal(path: string, reason: string): Promise<void> {
    const key = `memory-refused:${createHash('sha256')
      .update(path + reason)
      .digest('hex')
      .slice(0, 16)}`;
    if (this.#reported.has(key)) return;
    this.#reported.add(key);
    const blocks = [line(reason, ' The file stays as you left it, and I use its last committed version.')];
    const { outbox, owner } = this.#parts;
    // The next request tries again. This one should not fail over it.
    await outbox.show(owner, key, { title: 'Memory edit not taken', blocks }).catch(() => this.#reported.delete(key));
  }
}
