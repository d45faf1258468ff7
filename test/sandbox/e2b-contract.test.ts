import { beforeEach, describe } from 'vitest';
import { e2bSandboxes } from '../../adapters/e2b/index.ts';
import { startE2B } from '../../standins/e2b/index.ts';
import { sandboxContract } from './contract.ts';
import { LIMITS } from './driver.ts';
import { type StandIn, settingsFor } from './e2b-fixture.ts';
import { onLinux, useLocalHost } from './local.ts';

useLocalHost();

describe.runIf(onLinux)('E2B', () => {
  let e2b: StandIn;
  beforeEach(async () => {
    e2b = await startE2B();
    return () => e2b.close();
  });
  sandboxContract((limits) => e2bSandboxes(settingsFor(e2b, { limits: { ...LIMITS, ...limits } })));
});
