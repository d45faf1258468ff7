import type { Chat } from '../../ports/chat.ts';
import type { Trigger } from '../../ports/trigger.ts';

type Repositories = { lists(name: string): boolean };

export const WORKSPACE = '';
export const SCHEDULES = 'schedules';
export const WORKSPACE_CORE = ['team.md', 'repositories.md', 'people.md'];

const SCOPED_CORE = /^(channels|people|repos|repos\/[^/]+)\/[^/]+\/core\.md$/i;
const ID_IN = { channels: /^([cgd](?=.*[\d_])\w+|terminal)$/i, people: /^([uw](?=.*[\d_])\w+)$/i };

export const isCore = (path: string): boolean => WORKSPACE_CORE.includes(path.toLowerCase()) || SCOPED_CORE.test(path);

const partsOf = (path: string) =>
  path
    .toLowerCase()
    .replace(/\.(md|markdown)$/, '')
    .split('/')
    .map((part) => part.trim());

/** The folder, in lower case, of the scope that a file belongs to. A repository has one part or two, so it takes the list. */
export function scopeOf(path: string, repositories: Repositories): string {
  const [kind, first, second] = partsOf(path);
  if (first === undefined) return WORKSPACE;
  if (kind === SCHEDULES) return SCHEDULES;
  if (kind === 'channels' || kind === 'people') return `${kind}/${first}`;
  if (kind !== 'repos') return WORKSPACE;
  const hosted = `${first}/${second}`;
  return `repos/${second === undefined || (repositories.lists(first) && !repositories.lists(hosted)) ? first : hosted}`;
}

export const isSchedule = (path: string): boolean => /^\s*schedules\s*\//i.test(path);

/** Whether the path is in the folder of a channel or person that an ID names. */
export function isPrivate(path: string): boolean {
  const [kind, id = ''] = partsOf(path);
  return (kind === 'channels' || kind === 'people') && ID_IN[kind].test(id);
}

/** The path, and what is left of it below each of its folders. */
export const tailsOf = (path: string): string[] =>
  path.split('/').map((_, index, parts) => parts.slice(index).join('/'));

/** A file under a name such as people/ops would be in nobody's scope, and a copy of a private folder in everybody's. */
export function whyMisplaced(path: string): string | undefined {
  const [kind, id] = partsOf(path);
  if (id === undefined || isPrivate(path)) return undefined;
  if (tailsOf(path).some(isPrivate))
    return "It is in a copy of a person's or channel's folder, where everyone could read it. Move it out of memory.";
  if (kind === 'people')
    return 'Folders in people/ are named by Slack member ID, such as U012AB3CD. Rename or move it.';
  if (kind === 'channels') return 'Folders in channels/ are named by channel ID, such as C012AB3CD. Rename or move it.';
  return undefined;
}

/** The part of memory that one request may read, or write. Code works it out; a model never does. */
export interface Reach {
  /** The folders of the request's own person and place. What is private goes to the first. */
  own: string[];
  /** Includes the workspace, and the repositories that may be used there. */
  shared: boolean;
  repositories: Repositories;
  scopeOf(path: string): string;
  includes(path: string): boolean;
}

export interface Standpoint {
  place: string;
  /** The one person there. */
  person?: string;
  shared: boolean;
  repositories: Repositories;
  allRepositories: Repositories;
}

export function reachOf({ place, person, shared, repositories, allRepositories }: Standpoint): Reach {
  const folder = (kind: string, id: string) => `${kind}/${id.replace(/[^\w-]/g, '_')}`;
  const own = [...(person ? [folder('people', person)] : []), folder('channels', place)];
  const ownScopes = own.map((scope) => scope.toLowerCase());
  return {
    ...{ own, shared, repositories },
    scopeOf: (path) => scopeOf(path, allRepositories),
    includes(path) {
      const scope = scopeOf(path, allRepositories);
      if (scope === WORKSPACE) return shared;
      return scope.startsWith('repos/') ? shared && repositories.lists(scope.slice(6)) : ownScopes.includes(scope);
    },
  };
}

export interface ScopeParts {
  chat: Pick<Chat, 'standing' | 'isPublic'>;
  catalog: Repositories;
  catalogFor(trigger: Trigger): Repositories;
}

export type Scopes = ReturnType<typeof scopes>;

export function scopes({ chat, catalog, catalogFor }: ScopeParts) {
  const reach = (trigger: Trigger, shared: boolean) => {
    const { origin, actor, audience } = trigger;
    const person = audience.direct && origin !== 'terminal' && actor ? actor : undefined;
    return reachOf({
      place: audience.place,
      person,
      shared,
      repositories: catalogFor(trigger),
      allRepositories: catalog,
    });
  };
  const isMember = async ({ actor }: Trigger) => (await chat.standing(actor)) === 'member';

  return {
    /** The workspace's memory is not for guests or other organisations. A program is here by the owner's choice. */
    toRead: async (trigger: Trigger) =>
      reach(trigger, !trigger.audience.external && (trigger.automated || (await isMember(trigger)))),

    /** Only a member's words in a public channel may travel. `fresh` asks again, in case it has just been made private. */
    async toWrite(trigger: Trigger, { fresh = false } = {}) {
      const { audience } = trigger;
      return reach(trigger, !audience.external && (await isMember(trigger)) && (await chat.isPublic(audience, fresh)));
    },
  };
}
