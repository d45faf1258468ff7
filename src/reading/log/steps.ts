import type { Line } from './lines.ts';
import { anyOf } from './signals.ts';

export interface Step {
  lines: Line[];
  /** How many lines at its start only repeat its script and settings. */
  preamble: number;
  failed: boolean;
  cleanUp: boolean;
}

const START = /##\[group\]Run |##\[section\]Starting|travis_time:start|section_start:|^\[Pipeline\] (?:sh|bat)\b/;
const CLEAN_UP =
  /^(?:Post job cleanup|Cleaning up (?:orphan processes|project directory|file based)|Running after[_ ]script|Uploading artifacts|Stop and remove container|Print service container logs)/;
/** How GitHub, Azure, Travis, GitLab, CircleCI, Buildkite and Jenkins say that a command failed, or ran out of time. */
const FAILED_END = anyOf(
  /^##\[error\](?:Process completed|\w+ exited with|The operation was canceled)/,
  /" (?:failed and )?exited with [1-9]\d*(?:\.$| during )|^No output has been received|^The job exceeded the maximum/,
  /^ERROR: (?:Job failed|script returned exit code)|^Exited with code|The command exited with status [1-9]/,
);
const PASSED_END = /" exited with 0\.$/;

function split(lines: Line[]): Step[] {
  const steps: Step[] = [];
  let step: Step | undefined;
  for (const line of lines) {
    const cleanUp = CLEAN_UP.test(line.text);
    if (!step || cleanUp || START.test(line.raw)) {
      step = { lines: [], preamble: 0, failed: false, cleanUp };
      steps.push(step);
    }
    step.lines.push(line);
    if (!step.preamble && line.raw.startsWith('##[endgroup]') && step.lines[0]?.raw.startsWith('##[group]Run ')) {
      step.preamble = step.lines.length;
    }
    const failedEnd = FAILED_END.test(line.text);
    step.failed ||= failedEnd || line.text.startsWith('##[error]');
    if (failedEnd || PASSED_END.test(line.text)) step = undefined;
  }
  return steps;
}

/** Splits a log where its runner marked steps. A log with no marks is one step. */
export function stepsOf(lines: Line[]): Step[] {
  const steps = split(lines);
  // Some runners report a failure only after they have cleaned up, and some logs never report one.
  if (!steps.some(({ failed, cleanUp }) => failed && !cleanUp)) {
    const last = steps.findLast(({ cleanUp, lines }) => !cleanUp && lines.some(({ text }) => text));
    if (last) last.failed = true;
  }
  return steps;
}
