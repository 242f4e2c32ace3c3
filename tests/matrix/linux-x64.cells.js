// The tests that concern the agent, on each runtime for Linux x64.
import { VERSIONS, assembleRuntime } from '../harness/runtimes.js';

const AGENT_TESTS = [
  ...['sampling-accuracy', 'sampling-harmless', 'sampling-messages', 'sampling-names'],
  ...['sampling-sessions', 'sampling-stacks', 'inlining', 'trace', 'unloading'],
  ...['lines-counts', 'lines-library', 'lines-source', 'memory', 'snapshot', 'attach'],
  ...['timeline', 'timeline-async', 'timeline-service'],
];

const cell = (major, tests) => ({
  tests,
  prepare: async () => ({
    CLRLENS_TEST_RUNTIME: await assembleRuntime(VERSIONS[major], { web: true }),
  }),
});

export default {
  net8: cell(8, AGENT_TESTS),
  net9: cell(9, AGENT_TESTS),
  net10: cell(10, AGENT_TESTS),
};
