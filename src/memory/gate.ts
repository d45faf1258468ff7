import type { CommittedNotes } from '../../ports/committed-notes.ts';
import type { HandEdit, NoteStore, NoteText, NoteWriter, Selection } from '../../ports/note-store.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { oneLine } from '../secrets/sanitise.ts';
import { counted } from '../text.ts';
import { whyMisplaced } from './scopes.ts';
import { describeRefused, Refusal, type Refused, saysTheSame, screen, whyConflicted } from './screen.ts';

export interface GateParts {
  store: NoteStore;
  redactor: Redactor;
  /** Something was committed or refused, which the owner must hear of. */
  onNews(): Promise<void>;
}

/** Memory at the moment of writing. */
export interface Draft {
  paths(): Iterable<string>;
  read(path: string): Promise<string | undefined>;
}

export interface Write {
  /** The files that it may change. People's edits to them are taken in first. */
  paths: string[];
  /** Gives each file's new text, or undefined to delete it. It is asked again if what it read proves stale. */
  plan(draft: Draft): Promise<Map<string, string | undefined>>;
  /** By default it names the files. */
  subject?: string;
  /** Who said it, and where. */
  source: string;
  trailers?: Record<string, string>;
  /** Takes the files that pass, and reports the others. Otherwise one refusal is the refusal of all. */
  partly?: boolean;
  /** An undo restores even whitespace and comments. */
  exact?: boolean;
  dryRun?: boolean;
  onProgress?(done: number, total: number): void;
}

export interface Written {
  commit?: string;
  changed: string[];
  refused: Refused[];
}

const ATTEMPTS = 5;

const subjectFor = ([first, ...others]: NoteText[]) =>
  others.length > 0
    ? `Update ${counted(others.length + 1, 'file')}`
    : `${first?.text === undefined ? 'Remove' : 'Update'} ${first?.path}`;

function exactly(paths: string[]): Selection {
  const files = new Set(paths);
  const folders = new Set(paths.flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index))));
  return { folder: (path) => folders.has(path), file: (path) => files.has(path) };
}

/** The one way into memory: every write is screened, committed and announced. Prompts see only what is committed. */
export class MemoryGate {
  readonly #parts: GateParts;
  readonly #refused = new Map<string, Refused & { version: string }>();

  constructor(parts: GateParts) {
    this.#parts = parts;
  }

  get committed(): CommittedNotes {
    return this.#parts.store.committed;
  }

  /** The edits on disk that were not taken, and are still there. */
  get refusedEdits(): (Refused & { version: string })[] {
    return [...this.#refused.values()];
  }

  filesIn(folder: string): ReturnType<NoteStore['filesIn']> {
    return this.#parts.store.filesIn(folder);
  }

  tidy(): Promise<void> {
    return this.#parts.store.tidy();
  }

  /** Takes in what people edited by hand. It waits for a writer only if there is something. */
  async takeEdits(only?: Selection): Promise<void> {
    if ((await this.#newEdits(only)).length === 0) return;
    await this.#parts.store.write((writer) => this.#adopt(writer, only));
  }

  /** Rejects with a `Refusal` what it will not store. */
  write(write: Write): Promise<Written> {
    const { store, onNews } = this.#parts;
    return store.write(async (writer) => {
      for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
        await this.#adopt(writer, exactly(write.paths));
        const basis = await this.committed.list();
        const { files, refused } = await this.#prepare(write, basis);
        const written = { changed: files.map(({ path }) => path), refused };
        if (files.length === 0 || write.dryRun) return written;
        const commit = await writer.commit(files, await this.#message(files, write), basis);
        await onNews();
        if (commit) return { ...written, commit };
      }
      throw new Refusal('The file keeps changing on disk, or git is told to ignore it, so it was left alone.');
    });
  }

  async #prepare(
    { plan, partly, exact, onProgress }: Write,
    ids: ReadonlyMap<string, string>,
  ): Promise<{ files: NoteText[]; refused: Refused[] }> {
    const read = async (path: string) => {
      const id = ids.get(path);
      return id && this.committed.read(id);
    };
    const [files, refused]: [NoteText[], Refused[]] = [[], []];
    const planned = [...(await plan({ paths: () => ids.keys(), read }))];
    for (const [index, [path, text]] of planned.entries()) {
      onProgress?.(index, planned.length);
      const before = await read(path);
      if (exact ? before === text : saysTheSame(before, text)) continue;
      const pending = this.#refused.get(path);
      const problem = pending
        ? `An edit to it on disk was not taken, and must not be overwritten. ${pending.problem}`
        : await this.#problemWith({ path, text });
      if (!problem) files.push({ path, text });
      else if (partly) refused.push({ path, problem });
      else throw new Refusal(await describeRefused({ path, problem }, this.#parts.redactor));
    }
    return { files, refused };
  }

  async #problemWith({ path, text }: NoteText): Promise<string | undefined> {
    const { store, redactor } = this.#parts;
    return store.obstacle(path) ?? (text === undefined ? undefined : screen(path, text, redactor));
  }

  async #message(files: NoteText[], about: Pick<Write, 'subject' | 'source' | 'trailers'>): Promise<string> {
    const { subject = subjectFor(files), source, trailers = {} } = about;
    const prose = await this.#parts.redactor.redact(`${oneLine(subject)}\n\n${oneLine(source)}`);
    return [`${prose}\n`, ...Object.entries(trailers).map(([name, value]) => `${name}: ${oneLine(value)}`)].join('\n');
  }

  async #newEdits(only?: Selection): Promise<HandEdit[]> {
    const edits = await this.#parts.store.handEdits(only);
    const versions = new Map(edits.map(({ path, version }) => [path, version]));
    for (const [path, { version }] of this.#refused) {
      if ((only?.file(path) ?? true) && versions.get(path) !== version) this.#refused.delete(path);
    }
    return edits.filter(({ path }) => !this.#refused.has(path));
  }

  async #problemWithEdit({ path, text }: NoteText, ids: ReadonlyMap<string, string>): Promise<string | undefined> {
    if (text === undefined) return undefined;
    const id = ids.get(path);
    return (
      (id ? undefined : whyMisplaced(path)) ??
      whyConflicted(id ? await this.committed.read(id) : '', text) ??
      this.#problemWith({ path, text })
    );
  }

  async #adopt(writer: NoteWriter, only?: Selection): Promise<void> {
    const edits = await this.#newEdits(only);
    if (edits.length === 0) return;
    const ids = await this.committed.list();
    const files: NoteText[] = [];
    for (const { path, version, read } of edits) {
      const file = read();
      const problem = 'problem' in file ? file.problem : await this.#problemWithEdit(file, ids);
      if (problem) this.#refused.set(path, { path, problem, version });
      else if ('text' in file) files.push(file);
    }
    if (files.length > 0) await writer.adopt(files, await this.#message(files, { source: 'Edited on disk.' }));
    await this.#parts.onNews();
  }
}
