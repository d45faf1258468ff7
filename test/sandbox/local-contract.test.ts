import { sandboxContract } from './contract.ts';
import { local, useLocalHost } from './local.ts';

useLocalHost();
sandboxContract(local);
