import type { Passes, Records } from '../ports/dashboard.ts';
import type { Log } from '../ports/log.ts';
import type { NoteHistory } from '../ports/note-history.ts';
import type { Trigger } from '../ports/trigger.ts';

/** All that a page can reach. */
export interface Sources {
  records: Records;
  history: Pick<NoteHistory, 'log' | 'find' | 'diff'>;
  /** For text that was stored as it came. Requests and events were redacted first. */
  redact(text: string): Promise<string>;
  /** The name of the trigger's actor. */
  nameOf(trigger: Trigger): Promise<string>;
  unattended(): Promise<{
    pause?: { until?: number };
    isQuiet: boolean;
    queued: number;
    schedules: { path: string; summary: string }[];
  }>;
}

export interface DashboardParts extends Sources {
  passes: Passes;
  log: Log;
  isHttps: boolean;
  asset(name: string): string;
}
