// What --mode trace costs, beside the least that timing every call can cost, and how near its
// times are to those of the same work untraced.
import {
  compilerWorkload,
  estimate,
  formatEstimate,
  formatRatio,
  interleave,
  median,
  nativeLibrary,
  printHeading,
  printTable,
  program,
  ratio,
  record,
  report,
  row,
  succeed,
  verdict,
} from './harness/index.js';

const TRACE = ['--mode', 'trace'];
const TRACE_WORK = [...TRACE, '--include', 'Traced.*'];
const N = 34;
const CALLS = 18_454_929; // twice the 35th Fibonacci number, less one

const work = (...args) => program('trace_work', ...args);
const fields = (stdout) =>
  stdout
    .trim()
    .split('\n')
    .map((line) => line.split(' '));

async function fibonacci() {
  const command = await work('fibonacci', N);
  const env = {
    CORECLR_ENABLE_PROFILING: '1',
    CORECLR_PROFILER: '{00000000-0000-0000-0000-000000000001}',
    CORECLR_PROFILER_PATH: await nativeLibrary('trace_reference'),
    REFERENCE_TOKEN: (await succeed(await work('token'))).stdout.trim(),
  };
  const perCall = ({ stdout }) => Number(fields(stdout)[0][1]) / CALLS;
  const reported = [];
  const times = await interleave(
    {
      plain: async () => perCall(await succeed(command)),
      reference: async () => perCall(await succeed(command, { env })),
      trace: async () => {
        const result = await record(command, TRACE_WORK);
        const { total_ns, calls } = row((await report('top', result.file)).rows, /Fibonacci/);
        reported.push(total_ns / calls);
        return perCall(result);
      },
    },
    { rounds: 13, budgetSeconds: 15 },
  );
  const cost = ratio(times.trace, times.reference);
  const ns = (values) => formatEstimate(estimate(values), ' ns');
  printHeading(
    'Trace: cost of a call',
    `A recursive Fibonacci of ${N}, by the program's own clock. Medians of ${cost.count} ` +
      'interleaved rounds, with 95% intervals.',
  );
  printTable(
    ['Hooks', 'Time a call', 'Against the cycle counter alone', 'At most 1.25×'],
    [
      ['None', ns(times.plain), '', ''],
      ['Reading the cycle counter alone', ns(times.reference), '', ''],
      ['`--mode trace`', ns(times.trace), formatRatio(cost), verdict(cost, 1.25)],
    ],
  );
  return ['Fibonacci', times.plain, reported];
}

async function sizes() {
  const command = await work('sizes');
  const perCall = (stdout, timeOf) =>
    fields(stdout).map(([name, ns, calls]) => timeOf(name, Number(ns)) / Number(calls));
  const times = await interleave(
    {
      plain: async () => perCall((await succeed(command)).stdout, (_, ns) => ns),
      trace: async () => {
        const { file, stdout } = await record(command, TRACE_WORK);
        const { rows } = await report('top', file);
        return perCall(stdout, (name) => row(rows, new RegExp(`\\.${name}\\(`)).total_ns);
      },
    },
    { rounds: 11, budgetSeconds: 10 },
  );
  return fields((await succeed(command)).stdout).map(([name], i) => [
    `${name.replace('Size', '')} multiplications`,
    times.plain.map((round) => round[i]),
    times.trace.map((round) => round[i]),
  ]);
}

async function wholePrograms() {
  const programs = {
    'Hello, world': await program('hello'),
    'The C# compiler on two files': compilerWorkload({ files: 2 }).command,
  };
  const rows = [];
  for (const [name, command] of Object.entries(programs)) {
    const { plain, trace } = await interleave(
      {
        plain: async () => (await succeed(command)).seconds,
        trace: async () => (await record(command, TRACE)).seconds,
      },
      { rounds: 3 },
    );
    rows.push([name, `${median(plain).toFixed(2)} s`, `${median(trace).toFixed(2)} s`]);
  }
  printHeading(
    'Trace: whole programs',
    "Medians of three, with the summary. The compiler's precompiled code cannot be traced, so " +
      'most of its added time is the JIT compiling it afresh.',
  );
  printTable(['Program', 'Untraced', 'Traced'], rows);
}

const methods = [await fibonacci(), ...(await sizes())];
printHeading(
  'Trace: error in times',
  "The time a call in the report, after the hooks' cost is subtracted, beside the program's own " +
    'clock in a run with no profiler.',
);
printTable(
  ['Method', 'Untraced', 'Reported', 'Ratio'],
  methods.map(([name, plain, reported]) => [
    name,
    `${median(plain).toFixed(1)} ns`,
    `${median(reported).toFixed(1)} ns`,
    formatRatio(ratio(reported, plain)),
  ]),
);
await wholePrograms();
