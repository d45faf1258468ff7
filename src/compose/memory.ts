import { join } from 'node:path';
import { openNotes } from '../../adapters/git/notes/index.ts';
import type { Config } from '../config.ts';
import type { MemoryPorts } from '../memory/open.ts';
import { packageFile } from '../package-files.ts';
import type { Home } from './home.ts';
import { composeSearch } from './search.ts';

export async function composeNotes(
  config: Config,
  { locks, log }: Home,
  surface: 'slack' | 'terminal',
): Promise<MemoryPorts> {
  const { store, history } = await openNotes({
    ...{ folder: join(config.home, 'memory'), starter: packageFile('memory'), locks },
    surfaces: surface === 'slack' ? ['slack'] : ['terminal', 'slack'],
  });
  return { store, history, search: composeSearch(config, { notes: store.committed, locks, log }) };
}

export async function composeOwnersTerminal() {
  const { openTerminal } = await import('../../adapters/terminal/index.ts');
  return openTerminal(() => '').chat;
}
