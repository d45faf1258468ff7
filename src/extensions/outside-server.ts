import type { Log } from '../../ports/log.ts';
import type { ConnectToServer, OutsideTool } from '../../ports/outside-tools.ts';
import type { Audience } from '../../ports/trigger.ts';
import type { ServerSettings } from '../mcp-settings.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { sanitise } from '../secrets/sanitise.ts';
import { clip, messageOf } from '../text.ts';
import { definitionFor } from './outside-definition.ts';
import { ServerLink } from './server-link.ts';

const LOGGED_CHARACTERS = 2000;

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

  /** By the owner's list alone. What a server says of its own tools counts for nothing. */
  async #choose(offered: OutsideTool[]): Promise<void> {
    const chosen: OutsideTool[] = [];
    for (const name of [...new Set(this.#parts.settings.read_only_tools)].sort()) {
      try {
        const tool = offered.find((each) => each.name === name);
        const names = offered.map((each) => each.name).join(', ') || 'none';
        if (!tool) throw new Error(`The server has no such tool. Correct read_only_tools. It has: ${names}.`);
        chosen.push(await definitionFor(tool, this.#parts.redactor));
      } catch (error) {
        if (!this.#reported.has(name)) this.#warn(`The tool ${name} of the MCP server ${this.name} is left out`, error);
        this.#reported.add(name);
      }
    }
    this.tools = chosen;
  }

  #warn(message: string, cause: unknown): void {
    const { log, redactor } = this.#parts;
    log.warn(message, cause && clip(redactor.redactNow(sanitise(messageOf(cause))), LOGGED_CHARACTERS));
  }
}
