export type ForgeTask = { is: 'triage'; repo: string; number: number };

export type ForgeDeed = { is: 'post'; repo: string; number: number };
