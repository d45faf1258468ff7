import type { Replicas } from '../../ports/replicas.ts';

export const ALONE: Replicas = { claim: (_, work) => work(), leads: async () => true, tell() {}, hear() {} };
