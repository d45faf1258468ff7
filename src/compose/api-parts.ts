import { sqlApiCalls, sqlApiEvents, sqlTokens } from '../../adapters/sql/api.ts';
import type { Api } from '../../ports/api.ts';
import type { Chat } from '../../ports/chat.ts';
import { callers } from '../api/callers.ts';
import { apiSurface } from '../api/surface.ts';
import { Tokens } from '../api/tokens.ts';
import { Transcripts } from '../api/transcripts.ts';
import { VERSION } from '../version.ts';
import type { ServiceParts } from './service-parts.ts';

/** Loaded by the first request with a token, or by the first message for one. */
export function openApi({ config, reading, storage }: Omit<ServiceParts, 'teammate'>, slack: Chat) {
  const { db, clock, replicas, runs } = storage;
  const parts = {
    ...{ ...reading, clock, runs, slack, policy: config.policy, concurrency: config.concurrency() },
    tokens: new Tokens(sqlTokens(db), clock),
    transcripts: new Transcripts(sqlApiEvents(db, clock), replicas),
    calls: sqlApiCalls(db),
  };
  return {
    surface: apiSurface(parts),
    door: ({ inbox, memory }: ServiceParts['teammate']): Api => ({
      version: VERSION,
      signIn: callers({ ...parts, inbox, reader: memory.reader }),
    }),
  };
}
