import type { Service } from '../../../ports/recipe.ts';
import { exported } from './shell.ts';

const DATA = '"$HOME/services/postgres"';
const LOCALES = '"$HOME/services/locales"';
// The locale of the official image, which suites take for granted. Slim hosts lack it, and some cannot build it.
const HAS_LOCALE = '[ "$(LC_ALL=en_US.UTF-8 locale charmap 2>/dev/null)" = UTF-8 ]';

/** Services that a name is enough for. The sandbox has a loopback of its own, so they take their usual ports. */
export const KNOWN_SERVICES = {
  postgres: {
    install: `{ ${HAS_LOCALE} || { mkdir -p ${LOCALES} && localedef -i en_US -f UTF-8 ${LOCALES}/en_US.UTF-8; } || true; }`,
    command: `initdb -D ${DATA} -U postgres -E UTF8 $(${HAS_LOCALE} && echo --locale=en_US.UTF-8) --auth=trust --no-sync && exec postgres -D ${DATA} -F -k "$TMPDIR" -p 5432`,
    ready: 'createdb -h 127.0.0.1 -p 5432 -U postgres test',
    prelude: [
      // Distributions keep the server's programs off the path.
      'for each in /usr/lib/postgresql/*/bin /usr/pgsql-*/bin; do [ -x "$each/initdb" ] && pg_bin=$each; done',
      '[ -n "$pg_bin" ] && PATH="$PATH:$pg_bin"',
      `[ -e ${LOCALES}/en_US.UTF-8/LC_CTYPE ] && export LOCPATH=${LOCALES}`,
      ...exported({
        PGHOST: '127.0.0.1',
        PGUSER: 'postgres',
        PGDATABASE: 'test',
        DATABASE_URL: 'postgresql://postgres@127.0.0.1:5432/test',
      }),
    ],
  },
  redis: {
    command: 'exec redis-server --bind 127.0.0.1 --port 6379 --save "" --dir "$TMPDIR"',
    ready: 'redis-cli -p 6379 ping',
    prelude: exported({ REDIS_URL: 'redis://127.0.0.1:6379' }),
  },
} satisfies Record<string, Omit<Service, 'name'> & { install?: string; prelude: string[] }>;
