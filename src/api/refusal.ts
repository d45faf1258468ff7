import type { Refusal } from '../../ports/api.ts';

export const refused = (refusal: Refusal, message: string) => Object.assign(new Error(message), { refusal });
