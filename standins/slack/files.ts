import { extname } from 'node:path';
import { Hono } from 'hono';
import { z } from 'zod';
import { type Method, parseArguments } from './method.ts';
import { TIER_4 } from './rate-limits.ts';
import { Refusal } from './refusal.ts';
import { TEAM_ID, type Workspace } from './workspace.ts';

const SIGN_IN_PAGE = '<!DOCTYPE html><html><head><title>Slack</title></head><body>Sign in to continue.</body></html>';

interface NewFile {
  name: string;
  mimetype: string;
  content: Uint8Array | string;
  /** The size that Slack reports, if it is not that of the content. */
  size?: number;
  /** A message shows only the id, as for a file from another organisation. */
  checkInfo?: boolean;
  /** Every download gets the sign-in page. */
  signIn?: boolean;
}

export interface SlackFile {
  id: string;
  name: string;
  title: string;
  mimetype: string;
  filetype: string;
  size: number;
  mode: 'hosted';
  file_access: 'visible';
  url_private: string;
  url_private_download: string;
}

export type Files = ReturnType<typeof createFiles>;

/** Uploaded files, and the host that serves them. */
export function createFiles(workspace: Workspace, site: { origin: string; botToken: string; scopes: string[] }) {
  const uploads = new Map<string, NewFile & { file: SlackFile }>();
  const downloads: string[] = [];

  function upload(id: string) {
    const found = uploads.get(id);
    if (!found) throw new Refusal('file_not_found');
    return found;
  }

  const info: Method = {
    limit: TIER_4,
    run(raw, need) {
      need('files:read');
      return { file: upload(parseArguments(z.object({ file: z.string() }), raw).file).file };
    },
  };

  const host = new Hono().get('/files-pri/:key/*', (context) => {
    const found = uploads.get(context.req.param('key').replace(`${TEAM_ID}-`, ''));
    if (!found) return context.notFound();
    downloads.push(found.file.id);
    const allowed = context.req.header('authorization') === `Bearer ${site.botToken}`;
    if (found.signIn || !allowed || !site.scopes.includes('files:read')) return context.html(SIGN_IN_PAGE);
    return context.body(Buffer.from(found.content), 200, { 'content-type': found.mimetype });
  });

  return {
    methods: { 'files.info': info },
    host,
    downloads,

    add(details: NewFile): SlackFile {
      const { name, mimetype, content, size = Buffer.byteLength(content) } = details;
      const id = workspace.nextId('F');
      const folder = `${site.origin}/files-pri/${TEAM_ID}-${id}`;
      const file: SlackFile = {
        ...{ id, name, title: name, mimetype, size },
        filetype: mimetype === 'text/plain' ? 'text' : extname(name).slice(1).toLowerCase() || 'binary',
        mode: 'hosted',
        file_access: 'visible',
        url_private: `${folder}/${encodeURIComponent(name)}`,
        url_private_download: `${folder}/download/${encodeURIComponent(name)}`,
      };
      uploads.set(id, { ...details, file });
      return file;
    },

    asShared: (file: SlackFile) =>
      uploads.get(file.id)?.checkInfo ? { id: file.id, file_access: 'check_file_info' } : file,
  };
}
