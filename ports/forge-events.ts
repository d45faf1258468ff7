/** Something that happened at a repository's host. All of its text is a stranger's. */
export type ForgeEvent = {
  /** The same for every delivery of one happening, by webhook or by polling. */
  key: string;
  /** `owner/name`, whose case may differ from that in the settings. */
  repo: string;
} & (
  | {
      /** A check, a status or a workflow ended. The commit's checks say the rest. */
      kind: 'check';
      commit: string;
      failed: boolean;
    }
  | { kind: 'issue opened'; number: number; author: string }
  /** A draft counts once it is marked ready. */
  | { kind: 'pull request opened'; number: number; author: string }
  /** One per reviewer and head commit. A team is `owner/slug`. */
  | { kind: 'review requested'; number: number; reviewer: string }
  /** In a pull request's conversation. Bots' comments and reviews give no event. */
  | { kind: 'comment'; number: number; author: string; body: string }
  /** A submitted review, with the inline comments that belong to it. A lone inline comment or reply is a review too. */
  | { kind: 'review'; number: number; author: string; review: number }
);

export interface Delivery {
  header(name: string): string | undefined;
  body: Uint8Array;
}

/** An event that Beavers has no use for is accepted, with no events. */
export type ReadWebhook = (
  delivery: Delivery,
) => Promise<{ is: 'accepted'; events: ForgeEvent[] } | { is: 'unsigned' } | { is: 'malformed'; problem: string }>;

export interface PollRequest {
  repo: string;
  kinds: readonly ForgeEvent['kind'][];
  /** What the last poll of this repository returned. With none, nothing from before `since` is reported. */
  cursor: string | undefined;
  /** In epoch milliseconds. */
  since: number;
}

/** Finds the events that webhooks would have brought. It may report one again, under the same key. */
export type PollEvents = (request: PollRequest) => Promise<{ events: ForgeEvent[]; cursor: string }>;
