const forbid = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });
const PUBLISHER = '^ports/publisher\\.ts$';
const PUBLISHERS =
  '^(ports/staged-changes|adapters/(git/(branch-publisher|remote-branch|shared-stages|staged-changes)|github/(publishing|app-branches)))\\.ts$';
const WORDING =
  '^src/(text|durations|secrets/sanitise|runs/states|delegation/(order/order-card|receipt/receipt))\\.ts$';

module.exports = {
  forbidden: [
    forbid('no-cycles', 'A request goes one way.', {}, { circular: true }),
    forbid('resolvable', 'An import that is not resolved is not checked.', {}, { couldNotResolve: true }),
    forbid('ports-stand-alone', 'Ports hold types only.', { path: '^ports/' }, { path: '^(src|adapters|standins)/' }),
    forbid(
      'core-uses-ports',
      'Only compose.ts and compose/ construct adapters.',
      { path: '^src/', pathNot: '^src/compose(\\.ts$|/)' },
      { path: '^adapters/' },
    ),
    forbid(
      'adapters-stand-alone',
      'An adapter knows the ports, its own folder, and what all sandboxes or all coding CLIs share.',
      { path: '^adapters/([^/]+)/' },
      { path: '^(src|adapters|standins)/', pathNot: '^adapters/($1|sandboxing|coder-cli)/' },
    ),
    forbid(
      'standins-stand-alone',
      'A stand-in that shared code with Beavers would share its mistakes.',
      { path: '^standins/' },
      { path: '^(src|adapters|ports)/' },
    ),
    forbid(
      'standins-only-in-the-demo',
      'The product never talks to a stand-in.',
      { path: '^src/', pathNot: '^src/cli/demo\\.ts$' },
      { path: '^standins/' },
    ),
    forbid(
      'core-has-no-way-out',
      'Processes and sockets belong to adapters.',
      { path: '^src/' },
      { path: '^(node:)?(child_process|https?|net|tls)$|node_modules/@(octokit|slack)/' },
    ),
    forbid(
      'front-agent-cannot-write',
      'Promise 1: nothing that the front agent runs leads to a publisher, a sandbox or the note store.',
      {
        path: '^(src/(conversation|reading|agent|extensions)/|src/memory/(recall|reader)\\.ts$|adapters/github/reading\\.ts$)',
      },
      { path: `${PUBLISHER}|${PUBLISHERS}|^ports/(sandbox|note-store)\\.ts$`, reachable: true },
    ),
    forbid(
      'coder-cannot-talk',
      'Promise 2: the coder has no way to a person, or to a publisher.',
      { path: '^(src/delegation/built-in-coder\\.ts$|adapters/(codex|claude-code|coder-cli)/)' },
      { path: `${PUBLISHER}|^ports/chat\\.ts$`, reachable: true },
    ),
    forbid(
      'only-delegation-publishes',
      'Promise 3.',
      { pathNot: `^src/delegation/|${PUBLISHERS}` },
      { path: PUBLISHER },
    ),
    forbid(
      'dashboard-only-reads',
      'It is handed what it shows. Of the core it imports only what words things, and no file, process or socket.',
      { path: '^dashboard/' },
      { pathNot: `^(dashboard|ports)/|${WORDING}|node_modules/(hono|lru-cache)/|^(node:)?timers/promises$` },
    ),
    forbid(
      'dashboard-cannot-write',
      'Nothing that it imports leads to an adapter, the chat, the queue, a publisher, a sandbox or the note store.',
      { path: '^dashboard/' },
      { path: `^adapters/|${PUBLISHER}|${PUBLISHERS}|^ports/(chat|queue|sandbox|note-store)\\.ts$`, reachable: true },
    ),
    forbid(
      'only-the-gate-writes-memory',
      'Promise 5.',
      { pathNot: '^(src/memory/gate\\.ts$|adapters/git/notes/)' },
      { path: '^ports/note-store\\.ts$' },
    ),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
