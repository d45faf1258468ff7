export interface Effect {
  key: string;
  perform(): Promise<string>;
  /** Asks the outside system whether an interrupted attempt took effect. */
  lookUp(): Promise<string | undefined>;
}

/** The record of side effects, each written under its key before it happens. */
export interface Effects {
  /** `performed` is false when an earlier attempt had already done it. */
  once(effect: Effect): Promise<{ result: string; performed: boolean }>;
  /** For an effect that was undone outside, such as a deleted message. */
  forget(key: string): Promise<void>;
}
