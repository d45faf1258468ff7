import { LINK_MINUTES, signInLink } from '../../../dashboard/link.ts';
import { composePasses, notedAddress } from '../../compose/dashboard.ts';
import type { Config } from '../../config.ts';
import { counted } from '../../text.ts';
import { unattendedHere } from '../unattended/open.ts';

// These mean "every address" to a server, and nothing to a browser.
const LOOPBACK_FOR: Record<string, string> = { '0.0.0.0': '127.0.0.1', '[::]': '[::1]' };

function localOrigin(config: Config): string {
  const url = URL.parse(notedAddress(config) ?? '');
  if (!url) throw new Error('The server has not said where it listens. Try again, or set BEAVERS_PUBLIC_URL.');
  url.hostname = LOOPBACK_FOR[url.hostname] ?? url.hostname;
  return url.origin;
}

export async function dashboard({ signOutAll }: { signOutAll?: boolean }): Promise<number> {
  const parts = await unattendedHere();
  const { config } = parts;
  const passes = await composePasses(parts);
  if (signOutAll) {
    console.log(`Ended ${counted(await passes.endAll(), 'session')}, and every unused link.`);
    return 0;
  }

  const origin = config.publicOrigin();
  const mayServeElsewhere = origin && config.databaseUrl();
  if (!mayServeElsewhere && !parts.isServing()) {
    const elsewhere = config.databaseUrl() ? '\nFor a replica that runs elsewhere, set BEAVERS_PUBLIC_URL.' : '';
    throw new Error(`No Beavers is serving from ${config.home}. Start it with: beavers serve${elsewhere}`);
  }
  const link = await signInLink(passes, origin ?? localOrigin(config));
  console.error(
    `Open this within ${LINK_MINUTES} minutes. It works once, and shows everything that Beavers was asked.`,
  );
  console.log(link);
  return 0;
}
