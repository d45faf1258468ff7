import { z } from 'zod';
import type { Block } from '../../ports/message.ts';
import type { OutsideTool } from '../../ports/outside-tools.ts';
import { defineTool } from '../agent/tool.ts';
import type { Extension } from '../conversation/extension.ts';
import { code, line } from '../conversation/message.ts';
import { RESULT_CHARACTERS } from '../reading/bounded.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { sanitise } from '../secrets/sanitise.ts';
import { Echoes, leavesOf } from './echoes.ts';
import { cleaned, modelName } from './outside-definition.ts';
import type { OutsideServer } from './outside-server.ts';

const FAILURES = {
  failed: 'gave no usable answer to that call. Do not repeat it.',
  slow: 'did not answer in time. Ask it for less, or answer without it.',
  lost: 'cannot be reached. Answer without it.',
};
const anyObject = z.record(z.string(), z.unknown());

/** Models often write null or "" for an optional field that they mean to leave out. */
function withoutOptionalBlanks(input: Record<string, unknown>, { required }: OutsideTool['schema']) {
  const isRequired = (field: string) => Array.isArray(required) && required.includes(field);
  return Object.fromEntries(
    Object.entries(input).filter(([field, value]) => isRequired(field) || (value !== null && value !== '')),
  );
}

/** JSON keeps each value beside its name, but its escapes hide a credential that starts a line, or that they split. */
async function holdsCredential(input: unknown, redactor: Redactor): Promise<boolean> {
  const findings = await redactor.find([JSON.stringify(input), ...leavesOf(input).map(sanitise)].join('\n'));
  return findings.some(({ certain }) => certain);
}

export function outsideToolsExtension(all: OutsideServer[], redactor: Redactor): Extension {
  const extension: Extension = async ({ trigger }, evidence) => {
    const servers = all.filter((server) => server.serves(trigger.audience));
    await Promise.all(servers.map(({ link }) => link.started));
    const echoes = new Echoes();
    const notes: Block[] = [];
    const missed = new Set<OutsideServer>();

    function noteMissing(server: OutsideServer): void {
      if (missed.has(server)) return;
      missed.add(server);
      notes.push(line('I got no answer from ', code(server.name), ', so this reply may lack what it knows.'));
    }

    const toolOf = (server: OutsideServer, { name, description, schema }: OutsideTool) =>
      defineTool({
        name: modelName(server.name, name),
        description,
        schema,
        input: anyObject,
        async run(input, signal) {
          if (await holdsCredential(input, redactor))
            throw new Error('The input holds a credential, so it was not sent.');
          echoes.sent(input);
          const outcome = await server.link.call(name, withoutOptionalBlanks(input, schema), signal);
          if (outcome.is !== 'answered' && outcome.is !== 'refused') {
            noteMissing(server);
            throw new Error(`${server.name} ${FAILURES[outcome.is]}`);
          }
          const text = (await cleaned(outcome.text, RESULT_CHARACTERS, redactor)) || 'The tool returned nothing.';
          if (outcome.is === 'refused') throw new Error(text);
          for (const address of echoes.ownAddressesIn(text)) evidence.sawUrlsIn(address);
          return text;
        },
      });

    for (const server of servers) if (!server.tools) noteMissing(server);
    return { notes, tools: servers.flatMap((server) => server.tools?.map((tool) => toolOf(server, tool)) ?? []) };
  };
  extension.close = async () => {
    await Promise.all(all.map(({ link }) => link.close()));
  };
  return extension;
}
