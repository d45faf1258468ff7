import type { EarlierMessage, WithNames } from '../../ports/chat-context.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { clip, counted } from '../text.ts';
import { cleaner, jsonLine } from './chat-text.ts';

export interface ShownMessage {
  /** Named, sanitised and redacted. */
  message: EarlierMessage;
  /** JSON, so that no message can pose as another speaker. */
  line: string;
  /** Its place among all the messages. */
  index: number;
}

export interface Selection {
  /** The most characters that the lines, and the notes of what is left out, may take. */
  limit: number;
  /** The places of at most two messages that stay, however old. */
  pinned: number[];
  /** Further fields for a message's line. */
  details?(message: EarlierMessage): object;
  withNames?: WithNames;
  redactor: Redactor;
}

const NOTE_CHARACTERS = 150;
const LISTED_FILES = 10;

function lineOf(message: EarlierMessage, { limit, details }: Selection): string {
  const { speaker, text, reactions, files = [] } = message;
  // A third each, so that the newest message fits beside two pinned ones.
  return jsonLine(Math.floor((limit - NOTE_CHARACTERS) / 3) - 1, (characters) => ({
    from: clip(speaker, 120),
    text: clip(text, characters),
    reactions: reactions && clip(reactions, 300),
    files: files.length > 0 ? files.slice(0, LISTED_FILES).map(({ name }) => clip(name, 80)) : undefined,
    ...details?.(message),
  }));
}

function choose(candidates: Omit<ShownMessage, 'line'>[], selection: Selection): ShownMessage[] {
  const isPinned = ({ index }: { index: number }) => selection.pinned.includes(index);
  const shown: ShownMessage[] = [];
  let room = selection.limit - NOTE_CHARACTERS;
  for (const candidate of [...candidates.filter(isPinned), ...candidates.filter((each) => !isPinned(each)).reverse()]) {
    const line = lineOf(candidate.message, selection);
    room -= line.length + 1;
    if (room < 0) break;
    shown.push({ ...candidate, line });
  }
  return shown.sort((a, b) => a.index - b.index);
}

async function cleaned(messages: EarlierMessage[], redactor: Redactor): Promise<EarlierMessage[]> {
  const texts = messages.flatMap(({ speaker, text, typed = '', reactions = '', files = [] }) => [
    ...[speaker, text, typed, reactions],
    ...files.map(({ name }) => name),
  ]);
  const clean = await cleaner(texts, redactor);
  return messages.map((message) => ({
    ...message,
    speaker: clean(message.speaker),
    text: clean(message.text),
    typed: message.typed && clean(message.typed),
    reactions: message.reactions && clean(message.reactions),
    files: message.files?.map((file) => ({ ...file, name: clean(file.name) })),
  }));
}

/** The pinned messages and the newest that fit, oldest first. */
export async function selectMessages(messages: EarlierMessage[], selection: Selection): Promise<ShownMessage[]> {
  if (messages.length === 0) return [];
  const likely = choose(
    messages.map((message, index) => ({ message, index })),
    selection,
  );
  const unnamed = likely.map(({ message }) => message);
  const ready = await cleaned((await selection.withNames?.(unnamed)) ?? unnamed, selection.redactor);
  // Names can be longer than ids, so the choice is made again.
  return choose(
    likely.map(({ message, index }, at) => ({ message: ready[at] ?? message, index })),
    selection,
  );
}

/** The lines, with a note at each gap. */
export function renderThread(shown: ShownMessage[]): string {
  return shown
    .flatMap(({ line, index }, at) => {
      const missing = index - (shown[at - 1]?.index ?? -1) - 1;
      return missing > 0 ? [`[${counted(missing, 'message')} left out]`, line] : [line];
    })
    .join('\n');
}
