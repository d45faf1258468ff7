import type { Embedder } from '../../ports/embedder.ts';
import { forkHelper } from './helper-process.ts';
import type { ModelSource } from './sources.ts';

export function onnxEmbedder(source: ModelSource): Embedder {
  const closing = new AbortController();
  const failure = `The embedding model did not run. ${source.fix}`;
  let helper: ReturnType<typeof forkHelper> | undefined;
  return {
    installed: () => source.find()?.id,
    install: (onProgress) => source.install(closing.signal, onProgress),
    async embed(text) {
      if (!helper || helper.hasEnded()) {
        const files = source.find()?.files;
        if (!files || closing.signal.aborted) throw new Error(failure);
        helper = forkHelper(files, failure);
      }
      return helper.embed(text);
    },
    async close() {
      closing.abort();
      await helper?.end();
    },
  };
}
