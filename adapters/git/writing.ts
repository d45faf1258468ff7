export { gitBranchPublisher } from './branch-publisher.ts';
export { checkSigningKey } from './signing-key.ts';
export { gitStagedChanges } from './staged-changes.ts';
export { gitStaging } from './staging.ts';
