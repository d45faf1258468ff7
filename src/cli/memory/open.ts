import { composeHome } from '../../compose/home.ts';
import { composeNotes, composeOwnersTerminal } from '../../compose/memory.ts';
import { Config } from '../../config.ts';
import { Outbox } from '../../conversation/outbox.ts';
import { Announcer } from '../../memory/announcer.ts';
import { openMemory } from '../../memory/open.ts';
import { describeRefused } from '../../memory/screen.ts';
import { note } from '../note.ts';

/** Memory for one command. A server on the same home finds its commits, and tells the owner in Slack. */
export async function memoryHere(config = new Config(process.env)) {
  const home = composeHome(config);
  const notes = await composeNotes(config, home, 'terminal');
  const memory = openMemory(notes, { ...home, onNews: async () => {} });
  const { gate, history } = memory;
  const chat = await composeOwnersTerminal();
  const outbox = new Outbox(chat, home.redactor, home.log);
  const announcer = new Announcer({ history, gate: { refusedEdits: [] }, outbox, owner: chat.owner });
  const refusals = () => Promise.all(gate.refusedEdits.map((edit) => describeRefused(edit, home.redactor)));
  return {
    ...{ ...home, ...memory, config, outbox, refusals, level: notes.level },
    announce: () => announcer.announce(),

    async takeEdits(): Promise<void> {
      await gate.takeEdits();
      for (const refusal of await refusals()) note(`An edit on disk was not taken. ${refusal}`);
    },
  };
}
