/** A model call that was not made. Its message is for a person. */
export class SpendRefusal extends Error {
  /** Unattended work should rest as a dead letter, and not be retried. */
  readonly permanent: boolean;

  constructor(message: string, permanent = false) {
    super(message);
    this.permanent = permanent;
  }
}
