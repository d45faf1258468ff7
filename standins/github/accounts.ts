export interface Account {
  id: number;
  login: string;
  name: string | null;
  /** Its no-reply address. */
  email: string;
  /** SSH public keys, each as in its `.pub` file. */
  signingKeys: string[];
}

export class Accounts {
  readonly #byLogin = new Map<string, Account>();
  readonly host: string;

  constructor(host: string) {
    this.host = host;
  }

  /** Changes the account, if there is one of that login. */
  add(login: string, details: Partial<Pick<Account, 'name' | 'signingKeys'>> = {}): Account {
    const id = 7001 + this.#byLogin.size;
    const blank = { id, login, name: null, email: `${id}+${login}@users.noreply.${this.host}`, signingKeys: [] };
    const account = Object.assign(this.find(login) ?? blank, details);
    this.#byLogin.set(login.toLowerCase(), account);
    return account;
  }

  find(login: string): Account | undefined {
    return this.#byLogin.get(login.toLowerCase());
  }

  withEmail(email: string): Account | undefined {
    return [...this.#byLogin.values()].find((account) => account.email.toLowerCase() === email.toLowerCase());
  }
}
