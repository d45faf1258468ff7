import { hash } from 'node:crypto';
import type { Block, Message } from '../../../ports/message.ts';
import { code, line, quote } from '../../conversation/message.ts';
import { oneLine } from '../../secrets/sanitise.ts';
import { clip, counted } from '../../text.ts';

/** One thing that the owner must hear of one schedule. */
export interface Notice {
  is: 'broken' | 'failing' | 'recovered';
  path: string;
  /** Numbers a schedule's notices, so that a message has one key in every process. */
  number: number;
  what: string;
  problem?: string;
}

const MOST_NAMED = 20;

const WORDS: Record<Notice['is'], { title: string; ending: Block[] }> = {
  broken: {
    title: 'Schedule not loaded',
    ending: [line('A broken file does not fire until it is fixed. The others carry on.')],
  },
  failing: {
    title: 'Schedule failing',
    ending: [line('I will say so once a day until it recovers. See more with ', code('beavers status'), '.')],
  },
  recovered: { title: 'Schedule recovered', ending: [] },
};

/** Notices of one kind are one message, which quotes each error once. */
export function messageFor(is: Notice['is'], notices: Notice[]): { key: string; message: Message } {
  const firstLine = ({ problem = '' }: Notice) => clip(problem.trim().split('\n')[0] ?? '', 500);
  const blocks = [...Map.groupBy(notices.slice(0, MOST_NAMED), firstLine)].flatMap(([problem, alike]) => [
    ...alike.map(({ path, what }) => line(code(oneLine(path)), what)),
    ...(problem ? [quote(problem)] : []),
  ]);
  const more = notices.length - MOST_NAMED;
  if (more > 0) blocks.push(line(`And ${counted(more, 'other schedule')}, which `, code('beavers status'), ' lists.'));
  return {
    key: `schedules:${hash('sha256', JSON.stringify(notices)).slice(0, 32)}`,
    message: { title: WORDS[is].title, blocks: [...blocks, ...WORDS[is].ending] },
  };
}
