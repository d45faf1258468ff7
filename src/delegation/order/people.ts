import type { ForgeReader } from '../../../ports/forge-reader.ts';
import type { Repository } from '../../../ports/repository.ts';

/** The links in the settings between people in chat and accounts on GitHub. */
export class People {
  readonly #logins: Map<string, string>;
  readonly #forge: ForgeReader | undefined;

  constructor(logins: Record<string, string>, forge: ForgeReader | undefined) {
    this.#logins = new Map(Object.entries(logins));
    this.#forge = forge;
  }

  loginOf(person: string): string | undefined {
    return this.#logins.get(person);
  }

  withLogin(login: string): string[] {
    return [...this.#logins].flatMap(([person, each]) => (each.toLowerCase() === login.toLowerCase() ? [person] : []));
  }

  /** Their account, if GitHub says that it can write there now. It is asked each time, since access gets taken away. */
  async writerIn(person: string, repository: Pick<Repository, 'kind' | 'name'>) {
    const login = this.loginOf(person);
    if (!login || repository.kind !== 'hosted') return undefined;
    const account = await this.#forge?.account(repository.name, login);
    return account?.canWrite ? account : undefined;
  }

  /** A credit is not worth holding up a change for, so it is left out when GitHub cannot be asked. */
  creditedIn(person: string, repository: Pick<Repository, 'kind' | 'name'>) {
    return this.writerIn(person, repository).catch(() => undefined);
  }
}
