import type { Log } from '../../ports/log.ts';
import type { ConnectToServer, OutsideTool } from '../../ports/outside-tools.ts';
import type { Audience } from '../../ports/trigger.ts';
import type { ServerSettings } from '../mcp-settings.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { listedTools, shownCause } from './listed-tools.ts';
import { ServerLink } from './server-link.ts';

interface ServerParts {
  name: string;
  settings: ServerSettings;
  connect: ConnectToServer;
  redactor: Redactor;
  log: Log;
}

/** A server as the owner allows it: these tools, in these places. */
export class OutsideServer {
  readonly name: string;
  readonly link: ServerLink;
  /** By name. Undefined until the server is first reached, and then kept through an outage, for the prompt cache. */
  tools?: OutsideTool[];
  readonly #parts: ServerParts;
  readonly #reported = new Set<string>();

  constructor(parts: ServerParts) {
    this.#parts = parts;
    this.name = parts.name;
    this.link = new ServerLink({
      ...parts,
      timeoutMs: parts.settings.timeout_seconds * 1000,
      log: { ...parts.log, warn: (message, cause) => this.#warn(message, cause) },
      onTools: (offered) => this.#choose(offered),
    });
  }

  serves({ place, external }: Audience): boolean {
    const { channels } = this.#parts.settings;
    return !external && (channels.length === 0 || channels.includes(place.toUpperCase()));
  }

  async #choose(offered: OutsideTool[]): Promise<void> {
    const { usable, leftOut } = await listedTools(this.#parts.settings, offered, this.#parts.redactor);
    for (const [name, cause] of leftOut) {
      if (!this.#reported.has(name)) this.#warn(`The tool ${name} of the MCP server ${this.name} is left out`, cause);
      this.#reported.add(name);
    }
    this.tools = usable;
  }

  #warn(message: string, cause: unknown): void {
    const { log, redactor } = this.#parts;
    log.warn(message, cause && shownCause(cause, redactor));
  }
}
