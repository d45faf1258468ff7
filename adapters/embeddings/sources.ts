import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { download, isIntact } from './download.ts';
import type { ModelFiles } from './protocol.ts';

export interface ModelSource {
  /** Undefined while a file is missing. */
  find(): { id: string; files: ModelFiles } | undefined;
  install(stop: AbortSignal, onProgress: (done: number, total: number) => void): Promise<void>;
  /** What to do when the model does not run. */
  fix: string;
}

const NAME = 'Xenova/all-MiniLM-L6-v2';
const REVISION = '751bff37182d3f1213fa05d7196b954e230abad9';
const FILES = [
  ['tokenizer_config.json', 366, '9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3'],
  ['tokenizer.json', 711_661, 'da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0'],
  ['onnx/model_quantized.onnx', 22_972_370, 'afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1'],
] as const;
const WEIGHTS = ['onnx/model_quantized.onnx', 'onnx/model.onnx', 'model_quantized.onnx', 'model.onnx'];

function filesIn(folder: string): ModelFiles | undefined {
  const weights = WEIGHTS.map((name) => join(folder, name)).find(existsSync);
  const [tokenizer, tokenizerConfig] = [join(folder, 'tokenizer.json'), join(folder, 'tokenizer_config.json')];
  return weights && [tokenizer, tokenizerConfig].every(existsSync)
    ? { weights, tokenizer, tokenizerConfig }
    : undefined;
}

export function folderSource(folder: string): ModelSource {
  const fix = `Set memory.model_folder in beavers.toml to a copy of a model such as ${NAME}, with tokenizer.json, tokenizer_config.json and onnx/model.onnx.`;
  return {
    fix,
    find() {
      const files = filesIn(folder);
      if (!files) return undefined;
      const { size, mtimeMs } = statSync(files.weights);
      return { id: `folder ${size} ${mtimeMs}`, files };
    },
    async install() {
      if (!filesIn(folder)) throw new Error(`The embedding model's folder lacks a file. ${fix}`);
    },
  };
}

export function hubSource(hub: { url: string | undefined; token: string | undefined }, cache: string): ModelSource {
  const address = (hub.url ?? 'https://huggingface.co').replace(/\/+$/, '');
  // Homes share the cache, and each gets its model only from the hub that it names.
  const folder = join(cache, encodeURIComponent(new URL(address).host), NAME, REVISION);
  const downloads = FILES.map(([name, bytes, sha256]) => {
    const url = `${address}/${NAME}/resolve/${REVISION}/${name}`;
    return { url, token: hub.token, path: join(folder, name), bytes, sha256 };
  });
  return {
    fix: 'It needs about 450 MB of free memory. To do without it, set memory.embeddings = false in beavers.toml.',
    find() {
      const files = filesIn(folder);
      return files && { id: `${NAME} ${REVISION}`, files };
    },
    async install(stop, onProgress) {
      const intact = await Promise.all(downloads.map(isIntact));
      const missing = downloads.filter((_, place) => !intact[place]);
      const total = missing.reduce((sum, { bytes }) => sum + bytes, 0);
      let done = 0;
      const count = (bytes: number) => {
        done += bytes;
        onProgress(done, total);
      };
      try {
        for (const file of missing) await download(file, stop, count);
      } catch (error) {
        throw new Error(
          `The embedding model ${NAME} could not be downloaded: ${(error as Error).message}. Check the network, HF_ENDPOINT and HF_TOKEN, or set memory.model_folder in beavers.toml to a copy of it.`,
        );
      }
    },
  };
}
