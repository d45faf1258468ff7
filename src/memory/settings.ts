import { z } from 'zod';

export const memorySettings = z
  .strictObject({
    /** False keeps search lexical, and nothing is downloaded. */
    embeddings: z.boolean().default(true),
    /** A sentence-embedding model in ONNX form, instead of the download. Relative to the home. */
    model_folder: z.string().min(1).optional(),
  })
  .prefault({});
