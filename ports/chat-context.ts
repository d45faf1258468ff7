import type { Trigger } from './trigger.ts';

export interface EarlierMessage {
  speaker: string;
  text: string;
}

export interface Conversation {
  requester: string;
  /** The request, with the surface's own markup turned into words. */
  request: string;
  earlier: EarlierMessage[];
}

/** What people said around a request. It only reads. */
export interface ChatContext {
  conversation(trigger: Trigger): Promise<Conversation>;
}
