import pLimit from 'p-limit';
import type { FileContent, SharedFile } from '../../../ports/chat-context.ts';
import { type Api, errorCode, read, type SlackSettings } from '../api.ts';
import { download, Skipped } from './download.ts';
import { fileCache } from './file-cache.ts';
import { fitForModels } from './images.ts';

export interface SlackFile {
  id?: string;
  name?: string;
  title?: string;
  mimetype?: string;
  mode?: string;
  size?: number;
  is_external?: boolean;
  file_access?: string;
  url_private?: string;
  url_private_download?: string;
}

const IMAGE_MEGABYTES = 20;
const TEXT_MEGABYTES = 10;
const CACHE_BYTES = 100 * 1024 * 1024;
// Each is held whole in memory.
const DOWNLOADS_AT_ONCE = 6;
const TEXT_TYPE = /^text\/|[/+-](json|ndjson|xml|yaml|toml|javascript|typescript|sql|sh)$/;
const TEXT_NAME = /\.(log|txt|diff|patch|jsonl|har)$/i;

const isText = ({ mode, mimetype = '', name = '' }: SlackFile) =>
  mode === 'snippet' || TEXT_TYPE.test(mimetype) || TEXT_NAME.test(name);
const isImage = (file: SlackFile) => !isText(file) && (file.mimetype ?? '').startsWith('image/');
const lacksDetails = ({ file_access }: SlackFile) => file_access === 'check_file_info';

function reasonFor(error: unknown): string {
  if (error instanceof Skipped) return error.message;
  const code = errorCode(error);
  return code ? `Slack would not describe it (${code})` : 'its download failed or took too long';
}

export function slackFiles(api: Api, settings: SlackSettings, cacheFolder: string): (file: SlackFile) => SharedFile {
  const cached = fileCache(cacheFolder, CACHE_BYTES);
  const inTurn = pLimit(DOWNLOADS_AT_ONCE);

  async function withDetails(file: SlackFile): Promise<SlackFile> {
    if (!lacksDetails(file)) return file;
    return (await read(api, (client) => client.files.info({ file: file.id ?? '' }))).file ?? file;
  }

  async function contentOf(file: SlackFile): Promise<FileContent> {
    const address = file.url_private_download ?? file.url_private;
    if (file.is_external) throw new Skipped('it is stored outside Slack');
    if (!address) throw new Skipped('it was deleted, or Slack hides it');
    const bytes = (megabytes: number) => download({ address, size: file.size }, megabytes, settings);
    // Text is not cached: a snippet can be edited, and a log can hold secrets.
    if (isText(file)) return { text: new TextDecoder().decode(await inTurn(bytes, TEXT_MEGABYTES)) };
    if (!isImage(file)) throw new Skipped(`only text and images can be read, and it is ${file.mimetype || 'neither'}`);
    const jpeg = await cached(file.id ?? address, () => inTurn(async () => fitForModels(await bytes(IMAGE_MEGABYTES))));
    return { base64: jpeg.toString('base64'), mediaType: 'image/jpeg' };
  }

  return (file) => ({
    name: file.name || file.title || file.id || 'a file',
    mayBeImage: lacksDetails(file) || isImage(file),
    open: () =>
      withDetails(file)
        .then(contentOf)
        .catch((error) => ({ skipped: reasonFor(error) })),
  });
}
