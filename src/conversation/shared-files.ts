import type { FilePart, TextPart } from 'ai';
import type { EarlierMessage, FileContent } from '../../ports/chat-context.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { clip, counted } from '../text.ts';
import { cleaner, jsonLine } from './chat-text.ts';

export interface FileLimits {
  characters: number;
  images: number;
  /** Files other than images. */
  others: number;
}

interface Opened {
  heading: { file: string; from: string };
  content: FileContent;
}

const NOTE_CHARACTERS = 50;

/** A log's start says what ran, and its end what went wrong. */
function ends(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const start = Math.floor(limit / 4);
  const end = text.slice(text.length - (limit - start));
  return `${text.slice(0, start)}\n[the middle of the file is left out]\n${end}`.toWellFormed();
}

const wordsIn = (content: FileContent) =>
  'text' in content ? content.text : 'skipped' in content ? content.skipped : '';

async function linesOf(opened: Opened[], characters: number, redactor: Redactor): Promise<string[]> {
  // Megabytes are too slow to scan. This first cut falls far from anything that is shown.
  const files = opened.map((file, at) => ({ ...file, at, words: ends(wordsIn(file.content), characters * 8) }));
  const clean = await cleaner(
    files.map(({ words }) => words),
    redactor,
  );
  const lines: string[] = [];
  let room = characters;
  // Shortest first, so that what one does not need goes to the longer ones.
  for (const [done, file] of files.toSorted((a, b) => a.words.length - b.words.length).entries()) {
    const { heading, content, at } = file;
    const words = clean(file.words);
    const line = jsonLine(Math.floor(room / (files.length - done)) - 1, (limit) => {
      if ('text' in content) return { ...heading, text: ends(words, limit) };
      return 'skipped' in content ? { ...heading, skipped: clip(words, limit) } : { ...heading, image: 'shown above' };
    });
    lines[at] = line;
    room -= line.length + 1;
  }
  return lines;
}

/** Opens the newest files of these messages, whose names are already clean. */
export async function showFiles(
  messages: EarlierMessage[],
  limits: FileLimits,
  redactor: Redactor,
): Promise<{ text: string; images: (TextPart | FilePart)[] }> {
  const all = messages.flatMap(({ speaker, files = [] }) => files.map((file) => ({ file, speaker })));
  if (all.length === 0) return { text: '', images: [] };
  const newest = (images: boolean, count: number) =>
    all
      .filter(({ file }) => file.mayBeImage === images)
      .reverse()
      .slice(0, count);
  const chosen = new Set([...newest(true, limits.images), ...newest(false, limits.others)]);
  const opened = await Promise.all(
    all
      .filter((each) => chosen.has(each))
      .map(async ({ file, speaker }) => ({
        heading: { file: clip(file.name, 80), from: clip(speaker, 120) },
        content: await file.open(),
      })),
  );
  const unopened = all.length - opened.length;
  const lines = await linesOf(opened, limits.characters - NOTE_CHARACTERS, redactor);
  return {
    text: [...(unopened > 0 ? [`[${counted(unopened, 'file')} not opened]`] : []), ...lines].join('\n'),
    images: opened.flatMap(({ heading, content }): (TextPart | FilePart)[] =>
      'base64' in content
        ? [
            { type: 'text', text: `${JSON.stringify(heading)}\n` },
            { type: 'file', data: content.base64, mediaType: content.mediaType },
          ]
        : [],
    ),
  };
}
