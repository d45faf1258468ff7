import type { Doors } from '../../ports/http.ts';
import type { ServiceParts } from './service-parts.ts';

export function composeDashboard(_parts: ServiceParts): Doors['dashboard'] {
  return async () => new Response(null, { status: 401 });
}
