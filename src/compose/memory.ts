import { join } from 'node:path';
import { openNotes } from '../../adapters/git/notes/index.ts';
import { ALONE } from '../../adapters/sql/alone.ts';
import type { Config } from '../config.ts';
import type { MemoryPorts } from '../memory/open.ts';
import { memoryRemote } from '../memory/remote-setting.ts';
import { packageFile } from '../package-files.ts';
import type { Home } from './home.ts';
import { composeSearch } from './search.ts';
import { composeShared } from './storage.ts';

export async function composeNotes(config: Config, home: Home, surface: 'slack' | 'terminal'): Promise<MemoryPorts> {
  const { locks, log, redactor } = home;
  const url = memoryRemote(config, redactor);
  const replicas = (url && (await composeShared(config, home))?.replicas) || ALONE;
  const onUnusable = (error: unknown) => log.warn('Memory is read from the last copy, and cannot be written', error);
  const notes = await openNotes({
    ...{ folder: join(config.home, 'memory'), starter: packageFile('memory'), locks },
    surfaces: surface === 'slack' ? ['slack'] : ['terminal', 'slack'],
    remote: url ? { url, replicas, onUnusable } : undefined,
  });
  return { ...notes, search: composeSearch(config, { notes: notes.store.committed, locks, log }) };
}

export async function composeOwnersTerminal() {
  const { openTerminal } = await import('../../adapters/terminal/index.ts');
  return openTerminal(() => '').chat;
}
