import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, createReadStream, createWriteStream, renameSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { createServer, type IncomingMessage, type RequestListener, type RequestOptions, request } from 'node:http';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { prepareMachine, SOCKETS, type Template } from './confinement.ts';

interface MachinePlan {
  folder: string;
  template: Template;
  /** A file that `saveDisk` wrote. */
  disk?: string;
  siteNames: string[];
  firewall: RequestListener;
}

export type Machine = Awaited<ReturnType<typeof bootMachine>>;

const SHUTDOWN_MS = 5000;

/** What stands in for one VM: its own processes, files and loopback, and a daemon that runs commands there. */
export async function bootMachine({ folder, template, disk, siteNames, firewall }: MachinePlan) {
  const args = prepareMachine(folder, template, siteNames);
  const socketPath = join(folder, SOCKETS.daemon);
  const gatewayPath = join(folder, 'run', SOCKETS.firewall);
  const gateway = createServer(firewall).listen(gatewayPath);
  await once(gateway, 'listening');
  chmodSync(gatewayPath, 0o666);

  const child = spawn('bwrap', args, { env: { PATH: process.env.PATH } });
  child.stdin.on('error', () => {});
  const lastWords = Promise.all([text(child.stderr), once(child, 'close')]).then(([said]) => said, String);

  function call(options: RequestOptions, body: Readable = Readable.from([])): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => {
      const outgoing = request({ ...options, socketPath, agent: false }, resolve).on('error', reject);
      pipeline(body, outgoing).catch(reject);
    });
  }

  async function callDisk(method: string, body?: Readable): Promise<IncomingMessage> {
    const reply = await call({ method, path: '/disk' }, body);
    if (reply.statusCode === 500) throw new Error(`A snapshot's files could not be copied: ${await text(reply)}`);
    return reply;
  }

  async function stop(): Promise<void> {
    // Once the daemon has left, bubblewrap exits only after every other process of the machine.
    child.stdin.end();
    const force = setTimeout(() => child.kill('SIGKILL'), SHUTDOWN_MS);
    await lastWords;
    clearTimeout(force);
    gateway.close().closeAllConnections();
    await rm(folder, { recursive: true, force: true });
  }

  try {
    const said = await Promise.race([once(child.stdout, 'data').then(() => undefined), lastWords]);
    if (said !== undefined) throw new Error(`The E2B stand-in needs Linux and a working bubblewrap: ${said}`);
    // Out of the machine's reach, where no command can swap it for a link.
    renameSync(join(folder, 'run', SOCKETS.daemon), socketPath);
    if (disk) (await callDisk('PUT', createReadStream(disk))).resume();
  } catch (error) {
    await stop();
    throw error;
  }
  return { call, stop, saveDisk: async (file: string) => pipeline(await callDisk('GET'), createWriteStream(file)) };
}
