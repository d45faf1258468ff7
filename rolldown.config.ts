import { defineConfig } from 'rolldown';

// A start reads a tenth of the files that it would unbundled, and Node keeps none of the libraries' unused text in memory.
export default defineConfig({
  // A helper is a process of its own, which is found by its name beside the file that starts it.
  input: ['src/cli/main.ts', 'adapters/local-sandbox/sandbox-helper.ts', 'adapters/embeddings/embedding-helper.ts'],
  platform: 'node',
  // These are loaded only on use, and most look for files of their own.
  external: /^(sharp|onnxruntime-web|pg|pg-boss|e2b|@e2b|@anthropic-ai|@opentelemetry)($|\/)/,
  logLevel: 'warn',
  output: {
    dir: 'dist',
    cleanDir: true,
    comments: { legal: true, annotation: false, jsdoc: false },
    // One other character makes Node hold a whole file at two bytes each.
    charset: 'ascii',
  },
});
