/** A Web API error: HTTP 200 with `ok: false` and this code. */
export class Refusal extends Error {
  readonly details: object;

  constructor(code: string, details: object = {}) {
    super(code);
    this.details = details;
  }
}
