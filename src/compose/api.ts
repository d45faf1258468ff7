import type { Doors } from '../../ports/http.ts';
import { routed, type Surface } from '../api/routing.ts';
import type { openApi } from './api-parts.ts';
import type { ServiceParts } from './service-parts.ts';

/** Slack and the HTTP API as one surface: each message goes to where its request came from. */
export async function composeApi(parts: Omit<ServiceParts, 'teammate'>, slack: Surface) {
  let opened: Promise<ReturnType<typeof openApi>> | undefined;
  const open = () => {
    opened ??= import('./api-parts.ts').then(({ openApi }) => openApi(parts, slack.chat));
    return opened;
  };
  return {
    surface: routed(slack, async () => (await open()).surface),
    doors: (teammate: ServiceParts['teammate']): Pick<Doors, 'api'> => ({
      api: async () => (await open()).door(teammate),
    }),
  };
}
