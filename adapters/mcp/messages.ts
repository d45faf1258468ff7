const LARGEST_MB = 16;
export const LARGEST_MESSAGE = LARGEST_MB * 1024 * 1024;
export const TOO_LARGE = `It sent a message of more than ${LARGEST_MB} MB.`;

/** The client library stops waiting for a call, but never tells the server. */
export const cancellationOf = (requestId: string | number) =>
  ({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId } }) as const;
