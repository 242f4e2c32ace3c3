// The tests that concern the agent, on each runtime for Linux x64.
import { VERSIONS, assembleRuntime } from '../harness/runtimes.js';

const AGENT_TESTS = [
  ...['sampling-accuracy', 'sampling-harmless', 'sampling-messages', 'sampling-names'],
  ...['sampling-sessions', 'sampling-stacks', 'inlining', 'trace', 'unloading'],
  ...['lines-counts', 'lines-library', 'lines-source', 'memory', 'snapshot', 'attach'],
  ...['timeline', 'timeline-async', 'timeline-service'],
];

const cell = (major, tests, web = true) => ({
  tests,
  prepare: async () => ({
    CLRLENS_TEST_RUNTIME: await assembleRuntime(VERSIONS[major], { web }),
  }),
});

export default {
  netcore3: cell(3, ['matrix/each-mode'], false),
  net6: cell(6, ['matrix/each-mode'], false),
  net8: cell(8, AGENT_TESTS),
  net9: cell(9, AGENT_TESTS),
  net10: cell(10, AGENT_TESTS),
};
