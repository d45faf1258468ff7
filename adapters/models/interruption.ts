import { InvalidResponseDataError, type LanguageModelMiddleware } from 'ai';

/** A stream that just stops raises no error in the SDK, so half an answer would pass for a whole one. */
export const failWhenInterrupted: LanguageModelMiddleware = {
  async wrapStream({ doStream }) {
    const result = await doStream();
    const stream = result.stream.pipeThrough<typeof result.stream extends ReadableStream<infer Part> ? Part : never>(
      new TransformStream({
        transform(part, controller) {
          if (part.type === 'finish' && part.finishReason.unified === 'interrupted') {
            const error = new InvalidResponseDataError({ data: undefined, message: 'The stream ended early.' });
            controller.enqueue({ type: 'error', error });
          }
          controller.enqueue(part);
        },
      }),
    );
    return { ...result, stream };
  },
};
