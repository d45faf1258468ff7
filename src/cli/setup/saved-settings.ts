import { Config } from '../../config.ts';
import { withVariable } from '../../setup/env-file.ts';
import {
  envFileIn,
  type HomeFiles,
  homeOf,
  readHomeFiles,
  readText,
  tomlFileIn,
  writePrivately,
} from '../../setup/home-files.ts';
import { parseToml, valueAt, withList } from '../../setup/toml-file.ts';
import type { Variables } from '../../setup/variables.ts';
import { isVariable, SETTINGS, type Setting, type Values } from './flags.ts';

export const itemsOf = (list = ''): string[] => list.split(/[\s,]+/).filter(Boolean);
const entriesOf = (values: Values) => Object.entries(values) as [Setting, string][];

/** The home's two files, as the settings that `init` deals in. */
export class SavedSettings {
  readonly home: string;
  readonly files: HomeFiles;
  readonly values: Values = {};

  constructor(environment: Variables) {
    this.home = homeOf(environment);
    this.files = readHomeFiles(this.home);
    if (this.files.faults.length > 0) throw new Error(`${this.files.faults.join('\n')}\nThen run beavers init again.`);
    const table = parseToml(readText(tomlFileIn(this.home)), tomlFileIn(this.home));
    for (const setting of SETTINGS) {
      const value = isVariable(setting) ? this.files.saved[setting] || undefined : valueAt(table, setting);
      if (value !== undefined) this.values[setting] = String(value);
    }
  }

  fileOf(setting: Setting): string {
    return (isVariable(setting) ? envFileIn : tomlFileIn)(this.home);
  }

  /** The saved settings that these values would replace. */
  replacedBy(values: Values): Setting[] {
    return entriesOf(values).flatMap(([setting, value]) => ((this.values[setting] ?? value) === value ? [] : setting));
  }

  /** What Beavers would run with, if these were saved. */
  configWith(values: Values): Config {
    return new Config({ BEAVERS_HOME: this.home }, { ...this.files, saved: { ...this.files.saved, ...values } });
  }

  /** Reads each file afresh, since it may have been edited meanwhile. Returns the files that changed. */
  save(values: Values): string[] {
    const texts = new Map<string, string>();
    for (const [setting, value] of entriesOf(values)) {
      if (value === (this.values[setting] ?? (isVariable(setting) ? '' : undefined))) continue;
      const file = this.fileOf(setting);
      const text = texts.get(file) ?? readText(file);
      texts.set(
        file,
        isVariable(setting) ? withVariable(text, setting, value) : withList(text, file, setting, itemsOf(value)),
      );
    }
    for (const [file, text] of texts) writePrivately(file, text);
    Object.assign(this.values, values);
    return [...texts.keys()];
  }
}
