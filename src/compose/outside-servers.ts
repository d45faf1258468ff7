import { mcpServer } from '../../adapters/mcp/index.ts';
import { type Config, demandAll } from '../config.ts';
import type { Extension } from '../conversation/extension.ts';
import { listedTools, shownCause } from '../extensions/listed-tools.ts';
import { OutsideServer } from '../extensions/outside-server.ts';
import { outsideToolsExtension } from '../extensions/outside-tools.ts';
import { addressOf } from '../extensions/server-address.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { attempt, type Finding, ok, warning } from '../setup/finding.ts';
import { counted } from '../text.ts';
import type { Reading } from './reading.ts';

function listedServers(config: Config, redactor: Redactor) {
  const listed = Object.entries(config.policy.mcp).sort(([a], [b]) => (a < b ? -1 : 1));
  return listed.map(([name, settings]) => ({
    name,
    settings,
    /** Throws if its token is missing or wrong. It starts nothing. */
    connector: () =>
      mcpServer(addressOf(name, settings, config, redactor), Math.round(settings.timeout_seconds * 1000)),
  }));
}

export function composeOutsideTools(config: Config, { redactor, log }: Reading): Extension {
  const listed = listedServers(config, redactor);
  // No server is started until every token is known, and right.
  demandAll(...listed.map(({ connector }) => connector));
  const servers = listed.map(
    ({ connector, ...server }) => new OutsideServer({ ...server, connect: connector(), redactor, log }),
  );
  return outsideToolsExtension(servers, redactor);
}

/** A server's fault is a warning, since Beavers goes on without it. No tool is called. */
export async function checkOutsideServers(config: Config, redactor: Redactor): Promise<Finding[]> {
  async function check({ name, settings, connector }: ReturnType<typeof listedServers>[number]) {
    const title = `MCP server ${name}`;
    const warn = (what: string, cause: unknown) => warning(title, `${what} ${shownCause(cause, redactor)}`);
    return attempt(title, () =>
      connector()(new AbortController().signal).then(
        async (connection) => {
          const listed = listedTools(settings, connection.tools, redactor);
          const { usable, leftOut } = await listed.finally(() => connection.close());
          if (leftOut.size === 0) return ok(title, `It offers ${counted(usable.length, 'listed tool')}.`);
          return [...leftOut].map(([tool, cause]) => warn(`The tool ${tool} is left out.`, cause));
        },
        (error) => warn(`It cannot be used. Check the server, and [mcp.${name}] in beavers.toml.`, error),
      ),
    );
  }
  return (await Promise.all(listedServers(config, redactor).map(check))).flat();
}
