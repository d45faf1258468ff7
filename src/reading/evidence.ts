import type { Repository } from '../../ports/repository.ts';
import type { Seen, SeenFile } from '../../ports/run.ts';

const URL = /https?:\/\/[^\s<>"'`|()[\]]*[^\s<>"'`|()[\].,;:!?]/g;

/** What one run's tools really showed to the model. A citation or link must stand on it. */
export class Evidence {
  readonly #files = new Map<string, SeenFile>();
  readonly #urls: Set<string>;
  #sites: string[] | undefined;

  constructor(earlier: Seen = { files: [], urls: [] }) {
    this.#urls = new Set(earlier.urls);
    for (const { ranges, path, ...place } of earlier.files) {
      for (const [start, end] of ranges) this.sawLines(place, path, start, end);
    }
  }

  sawLines(
    { repository, commit }: { repository: Repository; commit: string },
    path: string,
    start: number,
    end = start,
  ) {
    const key = [repository.name, commit, path].join('\0');
    const file = this.#files.get(key) ?? { repository, commit, path, ranges: [] };
    this.#files.set(key, file);
    const touching = file.ranges.filter(([from, to]) => from <= end + 1 && to >= start - 1);
    file.ranges = [
      ...file.ranges.filter((range) => !touching.includes(range)),
      [Math.min(start, ...touching.map(([from]) => from)), Math.max(end, ...touching.map(([, to]) => to))],
    ];
  }

  /** From now on, an address counts only if it lies under one of these. */
  confineUrlsTo(sites: string[]): void {
    this.#sites = sites;
  }

  sawUrlsIn(text: string, exceptIn = ''): void {
    const excepted = exceptIn.match(URL) ?? [];
    for (const [url] of text.matchAll(URL)) {
      if (this.#sites?.every((site) => !url.toLowerCase().startsWith(`${site.toLowerCase()}/`))) continue;
      if (!excepted.some((other) => other.startsWith(url))) this.#urls.add(url);
    }
  }

  get seen(): Seen {
    return { files: [...this.#files.values()], urls: [...this.#urls] };
  }
}
