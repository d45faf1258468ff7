import type { Block } from '../../ports/message.ts';
import type { Offer } from '../../ports/offer.ts';
import type { Run, Seen } from '../../ports/run.ts';
import type { Tool } from '../agent/tool.ts';
import type { Evidence } from '../reading/evidence.ts';

export interface Extra {
  /** A section of the system prompt. */
  instructions?: string;
  /** None may write anything. */
  tools?: Tool[];
  /** Shown under the reply. Read once the loop has ended, so a tool may add to it. */
  notes?: Block[];
  /** What to put to a person after the reply, given the model's checked words and what it was shown. */
  offers?(reply: { blocks: Block[]; seen: Seen }): Promise<Offer[]>;
}

/** Gives the front agent something more for one run: memory, skills or outside tools. */
export interface Extension {
  (run: Run, evidence: Pick<Evidence, 'sawUrlsIn'>): Promise<Extra>;
  close?(): Promise<void>;
}
