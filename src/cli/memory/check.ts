import type { Config } from '../../config.ts';
import { CORE_BYTES, coreBytes } from '../../memory/core.ts';
import { scopeOf, WORKSPACE } from '../../memory/scopes.ts';
import { Catalog } from '../../reading/catalog.ts';
import { counted } from '../../text.ts';
import type { Finding } from '../findings.ts';
import { progressLine } from '../note.ts';
import { memoryHere } from './open.ts';
import { terminalReach } from './search.ts';

function unlistedRepositories(config: Config, paths: string[]): string[] {
  if (!config.listsRepositories) return [];
  const listed = new Catalog(config.repositories());
  const scopes = new Set(paths.map((path) => scopeOf(path, listed)));
  return [...scopes].filter((scope) => scope.startsWith('repos/') && !listed.lists(scope.slice('repos/'.length)));
}

export async function checkMemory(config: Config): Promise<Finding[]> {
  const { gate, reader, search, refusals, level } = await memoryHere(config);
  await level?.();
  await gate.takeEdits();
  const paths = [...(await gate.committed.list()).keys()];
  const reach = terminalReach();
  const bytes = coreBytes((await reader.core(reach)).filter(({ path }) => reach.scopeOf(path) === WORKSPACE));
  const progress = progressLine();
  const { reason } = await search.check(progress.show).finally(progress.end);
  await search.close();

  const size = `${counted(paths.length, 'file')}; the workspace's core files take ${bytes} of ${CORE_BYTES} bytes.`;
  const warn = (detail: string): Finding => ({ name: 'Memory', status: 'warning', detail });
  return [
    bytes > CORE_BYTES
      ? warn(`${size} The rest is found only by search. Move some lines to a note.`)
      : { name: 'Memory', status: 'ok', detail: size },
    ...(await refusals()).map((refusal) => warn(`An edit on disk was not taken. ${refusal}`)),
    ...unlistedRepositories(config, paths).map((scope) =>
      warn(`${scope} is for no repository in BEAVERS_REPOS, so it is not used in Slack. Name it repos/owner/name.`),
    ),
    {
      name: 'Memory search',
      status: reason ? 'warning' : 'ok',
      detail: reason ? `Lexical: by words alone. ${reason}` : 'Hybrid: by words and by meaning.',
    },
  ];
}
