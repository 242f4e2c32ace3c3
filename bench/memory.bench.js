// What --mode memory costs: sampled beside dotnet-trace, and --exact beside an empty callback.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import {
  assembly,
  clrlensTool,
  compilerWorkload,
  DOTNET_TRACE_VERSION,
  estimate,
  formatEstimate,
  formatRatio,
  interleave,
  median,
  nativeLibrary,
  noTool,
  nugetTool,
  printHeading,
  printTable,
  program,
  ratio,
  scratch,
  succeed,
  verdict,
} from './harness/index.js';

const SAMPLED_LIMIT = 1.1;
// The same events that --mode memory takes: collections, and randomized allocation samples.
const LIKE_EVENTS = 'Microsoft-Windows-DotNETRuntime:0x80000000001:4';

const hook = await assembly('measured');
const dotnetTrace = await nugetTool('dotnet-trace', DOTNET_TRACE_VERSION);
const trace = path.join(scratch(), 'run.nettrace');
const emptyProfiler = await nativeLibrary('empty_allocations');

const tools = {
  alone: noTool,
  sampled: clrlensTool(['--mode', 'memory']),
  'dotnet-trace': (command) => ({
    command: [
      ...[dotnetTrace, 'collect', '-o', trace, '--providers', LIKE_EVENTS, '--show-child-io'],
      ...['--', ...command],
    ],
  }),
  'empty callback': (command) => ({
    command,
    env: {
      CORECLR_ENABLE_PROFILING: '1',
      CORECLR_PROFILER: '{00000000-0000-0000-0000-000000000001}',
      CORECLR_PROFILER_PATH: emptyProfiler,
    },
  }),
  '--exact': clrlensTool(['--mode', 'memory', '--exact']),
  '--census': clrlensTool(['--mode', 'memory', '--census']),
};

const variants = (names, measure) =>
  Object.fromEntries(names.map((name) => [name, () => measure(tools[name])]));

/** Times the compiler by its own clock, which leaves out each tool's start and its report. */
function compareCompiler(files, names, options) {
  const workload = compilerWorkload({ files });
  const measured = path.join(scratch(), 'measured.json');
  let expected;
  async function measure(tool) {
    const { command, env } = tool(workload.command);
    await succeed(command, {
      env: { ...env, DOTNET_STARTUP_HOOKS: hook, MEASURED_OUTPUT: measured },
    });
    const output = fs.readFileSync(workload.output);
    assert.ok(output.equals((expected ??= output)), "a tool changed the compiler's output");
    return JSON.parse(fs.readFileSync(measured)).seconds;
  }
  return interleave(variants(names, measure), options);
}

const describeRounds = ({ alone }) =>
  `${alone.length} rounds; ${median(alone).toFixed(2)} s alone.`;

async function sampledOnCompiler() {
  const names = ['alone', 'sampled', 'dotnet-trace'];
  const results = await compareCompiler(60, names, { rounds: 25 });
  const slowdown = ratio(results.sampled, results.alone);
  const beside = ratio(results.sampled, results['dotnet-trace']);
  printHeading(
    'Sampled allocations: the C# compiler',
    `${describeRounds(results)} dotnet-trace ${DOTNET_TRACE_VERSION} takes \`${LIKE_EVENTS}\`.`,
  );
  printTable(
    ['Comparison', 'Time', 'Target'],
    [
      [
        'sampled / alone',
        formatRatio(slowdown),
        `at most ${SAMPLED_LIMIT.toFixed(2)}×: ${verdict(slowdown, SAMPLED_LIMIT)}`,
      ],
      ['dotnet-trace / alone', formatRatio(ratio(results['dotnet-trace'], results.alone)), ''],
      ['sampled / dotnet-trace', formatRatio(beside), `at most 1.00×: ${verdict(beside, 1)}`],
    ],
  );
}

async function exactOnCompiler() {
  const names = ['alone', 'empty callback', '--exact'];
  const results = await compareCompiler(5, names, { rounds: 6 });
  printHeading('Every allocation: a short compilation', describeRounds(results));
  printTable(
    ['Tool', 'Slowdown'],
    names.slice(1).map((name) => [name, formatRatio(ratio(results[name], results.alone))]),
  );
}

async function oneAllocation() {
  const loop = await program('allocation_loop', '2000000');
  const names = ['alone', 'sampled', '--census', 'empty callback', '--exact'];
  async function measure(tool) {
    const { command, env } = tool(loop);
    return Number((await succeed(command, { env })).stdout);
  }
  const results = await interleave(variants(names, measure), { rounds: 7, budgetSeconds: 20 });
  printHeading('One small allocation', `${results.alone.length} rounds of a loop ten frames deep.`);
  printTable(
    ['Tool', 'Time'],
    names.map((name) => [name, formatEstimate(estimate(results[name]), ' ns')]),
  );
}

await sampledOnCompiler();
await exactOnCompiler();
await oneAllocation();
