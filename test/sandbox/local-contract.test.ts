import { sandboxContract } from './contract.ts';
import { LIMITS } from './driver.ts';
import { local, useLocalHost } from './local.ts';

useLocalHost();
sandboxContract((limits) => local({ limits: { ...LIMITS, ...limits } }));
