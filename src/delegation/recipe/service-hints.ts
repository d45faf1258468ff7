import type { Project } from './project.ts';

const MANIFEST =
  /^(package\.json|pyproject\.toml|setup\.(py|cfg)|[^/]*requirements[^/]*\.txt|go\.mod|Cargo\.toml|pom\.xml)$/;
const CLIENTS = {
  postgres: /\b(psycopg2?|asyncpg|pg8000|jackc\/pgx|lib\/pq|org\.postgresql)\b|"(pg|postgres)":|^(tokio-)?postgres *=/m,
  redis: /\b(ioredis|go-redis|redigo|jedis)\b|(^|["'])redis *("?[:=<>~[]|$)/m,
};

/** The known services whose clients a project depends on. Only a hint: its tests may not need them. */
export async function servicesImplied({ files, text }: Project): Promise<string[]> {
  const manifests = (await Promise.all([...files].filter((file) => MANIFEST.test(file)).map(text))).join('\n');
  return Object.entries(CLIENTS).flatMap(([service, client]) => (client.test(manifests) ? [service] : []));
}
