import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { StringDecoder } from 'node:string_decoder';

export interface GitOptions {
  cwd: string;
  input?: string | Buffer;
  config?: Record<string, string>;
  signal?: AbortSignal;
  timeoutMs?: number;
  /** Sent as a header through the environment, so that it reaches no command line and no file. */
  authorization?: string;
  /** For a person's own folder, where their `safe.directory` choices must hold. */
  userConfig?: boolean;
  /** For `git grep`: exit code 1 only means no match, and a file that it could not read is only a complaint. */
  judgeByComplaint?: boolean;
}

const IDENTITY = { 'user.name': 'Beavers', 'user.email': 'beavers@localhost' };

const PASSED_ON =
  /^(PATH|HOME|TMPDIR|XDG_CONFIG_HOME|(https?|all|no)_proxy|GIT_SSL_CA(INFO|PATH)|SSL_CERT_(FILE|DIR))$/i;
const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_ON.test(name)));

const PARTIAL =
  '\nThe repository lacks these files, as a partial clone does. Read its newest commit, or use a full clone.';

const CONFIG = {
  ...IDENTITY,
  'core.hooksPath': '/dev/null',
  'core.fsmonitor': 'false',
  'core.quotePath': 'false',
  'credential.helper': '',
  'http.lowSpeedLimit': '1',
  'http.lowSpeedTime': '60',
};

/** Without these, ssh-keygen asks at the terminal. */
export const NO_PASSPHRASE_PROMPT = { SSH_ASKPASS: 'false', SSH_ASKPASS_REQUIRE: 'force' };

/** Git ran, and refused. */
export class GitError extends Error {}

export function spawnGit(args: string[], options: GitOptions): ChildProcessWithoutNullStreams {
  const header = options.authorization ? { 'http.extraHeader': `Authorization: ${options.authorization}` } : {};
  const config = Object.entries({ ...CONFIG, ...options.config, ...header });
  const env = {
    ...inherited,
    ...(options.userConfig ? {} : { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' }),
    LC_ALL: 'C.UTF-8',
    GIT_TERMINAL_PROMPT: '0',
    ...NO_PASSPHRASE_PROMPT,
    GIT_ALLOW_PROTOCOL: 'file:http:https',
    GIT_NO_REPLACE_OBJECTS: '1',
    GIT_CONFIG_COUNT: String(config.length),
    ...Object.fromEntries(
      config.flatMap(([key, value], index) => [
        [`GIT_CONFIG_KEY_${index}`, key],
        [`GIT_CONFIG_VALUE_${index}`, value],
      ]),
    ),
  };
  const child = spawn('git', args, { cwd: options.cwd, env, signal: options.signal });
  const timer = options.timeoutMs === 0 ? undefined : setTimeout(() => child.kill(), options.timeoutMs ?? 120_000);
  child.on('close', () => clearTimeout(timer));
  // Git may exit without reading its input. Its exit code tells the story.
  child.stdin.on('error', () => {});
  return child;
}

async function* output(args: string[], options: GitOptions): AsyncGenerator<Buffer> {
  const child = spawnGit(args, options);
  const complaint = text(child.stderr).catch(() => '');
  const ended = new Promise<number | null | NodeJS.ErrnoException>((resolve) => {
    child.on('error', resolve).on('close', resolve);
  });
  child.stdin.end(options.input);
  try {
    yield* child.stdout;
    const ending = await ended;
    if (ending instanceof Error) {
      throw ending.code === 'ENOENT' ? new Error(`Cannot run git in ${options.cwd}. Is git installed?`) : ending;
    }
    if (ending === null) throw new Error(`git ${args[0]} took too long and was stopped.`);
    const said = (await complaint).trim().slice(-1000);
    if (options.judgeByComplaint ? /^(error|fatal):/m.test(said) : ending !== 0) {
      throw new GitError(
        `${said || `git ${args[0]} failed.`}${/unable to read|cannot read blob|missing blob/i.test(said) ? PARTIAL : ''}`,
      );
    }
  } finally {
    child.kill();
  }
}

export async function gitBytes(args: string[], options: GitOptions): Promise<Buffer> {
  return Buffer.concat(await Array.fromAsync(output(args, options)));
}

export async function git(args: string[], options: GitOptions): Promise<string> {
  return (await gitBytes(args, options)).toString();
}

/** Leaving the loop early stops git. Only `ending` ends a line, as in git's own counting. */
export async function* gitLines(args: string[], options: GitOptions, ending = '\n'): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  let unfinished = '';
  for await (const chunk of output(args, options)) {
    const lines = decoder.write(chunk).split(ending);
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    yield* lines;
  }
  unfinished += decoder.end();
  if (unfinished) yield unfinished;
}

/** Reads lines of `<commit> <ref>`. A ref can hold U+2028, which ends a line for `.` and `$` but not for git. */
export function parseRefs(listing: string): Map<string, string> {
  return new Map(
    [...listing.matchAll(/(?<![^\n])([0-9a-f]+)[ \t]([^\n]+)/g)].map(([, id = '', ref = '']) => [ref, id]),
  );
}
