const VERBS = new Map(
  Object.entries({
    search_code: 'Searching for',
    list_files: 'Listing',
    read_file: 'Reading',
    blame: 'Tracing',
    history: 'Reading the history of',
    diff: 'Reading the diff of',
    search_issues: 'Searching issues for',
    read_issue: 'Reading number',
    checks: 'Reading the checks of',
    job_log: 'Reading the log of job',
    deployments: 'Reading the deployments of',
    read_slack: 'Reading Slack',
    search_memory: 'Searching memory for',
    propose_memory: 'Noting a fact to confirm',
    read_skill: 'Reading a skill',
    delegate: 'Writing a work order for',
  }),
);
const SUBJECTS = ['query', 'path', 'number', 'job', 'ref', 'repo'].map(
  (field) => new RegExp(String.raw`"${field}":"?((?<=")(?:[^"\\]|\\.)+|\d+)`),
);

/** A tool call in a few words. `input` is redacted JSON, which may have been cut short, so it is searched and not parsed. */
export function describeCall(name: string, input: string): string {
  const subject = SUBJECTS.map((field) => field.exec(input)?.[1])
    .find(Boolean)
    ?.replace(/\\(["\\])/g, '$1');
  const verb = VERBS.get(name) ?? 'Using a tool';
  if (!subject) return verb.replace(/ (for|of)$/, '');
  // Not shortened here: half a secret would no longer be recognised.
  return `${verb} ${subject}`;
}
