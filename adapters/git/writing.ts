export { gitBranchPublisher } from './branch-publisher.ts';
export { sharedStages } from './shared-stages.ts';
export { checkSigningKey } from './signing-key.ts';
export { gitStagedChanges } from './staged-changes.ts';
export { gitStaging } from './staging.ts';
