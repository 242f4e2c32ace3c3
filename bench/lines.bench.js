// What --mode lines costs, beside coverlet and dotnet-coverage, on one thread and on several.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import {
  COVERLET,
  MIMEKIT,
  copyProgram,
  mailProgram,
  underCoverlet,
} from '../tests/lines/fixtures.js';
import {
  assembly,
  estimate,
  formatEstimate,
  formatRatio,
  interleave,
  nugetPackage,
  printHeading,
  printTable,
  ratio,
  recordingCommand,
  report,
  run,
  scratch,
  succeed,
  sum,
  verdict,
} from './harness/index.js';

const DOTNET_COVERAGE = '18.12.0';

const fibonacci = copyProgram(await assembly('lines_fibonacci'));
const mail = await mailProgram();
const PROGRAMS = {
  fibonacci: { dll: fibonacci, counted: 'lines_fibonacci', limit: 4 },
  mail: { dll: mail, counted: 'MimeKit', limit: 1.5 },
};
const WORKLOADS = [
  { title: 'Fibonacci(39), 1 thread', program: PROGRAMS.fibonacci, args: [1, 39] },
  { title: 'Fibonacci(35), 4 threads', program: PROGRAMS.fibonacci, args: [4, 35] },
  { title: 'MimeKit, 1 thread', program: PROGRAMS.mail, args: [1, 1000] },
  { title: 'MimeKit, 4 threads', program: PROGRAMS.mail, args: [4, 150] },
];

for (const each of Object.values(PROGRAMS)) {
  each.instrumented = await underCoverlet(each.dll, each.counted);
}
const dotnetCoverage = path.join(
  await nugetPackage('dotnet-coverage', DOTNET_COVERAGE),
  'tools/net8.0/any/dotnet-coverage.dll',
);

const said = (stdout, name) => stdout.match(new RegExp(`^${name} (.+)`, 'm'))[1];

/** A variant that runs the command, checks its result, and returns the program's own seconds. */
const timed = (command, result, options) => async () => {
  const { stdout } = await succeed(command, options);
  assert.equal(said(stdout, 'result'), result);
  return Number(said(stdout, 'seconds'));
};

// It counts only as having run if it reports a covered line of the assembly.
async function dotnetCoverageVariant({ dll, counted }, args, result) {
  const output = path.join(scratch(), 'coverage.xml');
  const settings = path.join(scratch(), 'settings.xml');
  fs.writeFileSync(
    settings,
    `<Configuration><ExcludeAssembliesWithoutSources>None</ExcludeAssembliesWithoutSources>
       <CodeCoverage><ModulePaths><Include>
         <ModulePath>.*/${counted}\\.dll$</ModulePath>
       </Include></ModulePaths></CodeCoverage></Configuration>`,
  );
  const collect = ['dotnet', dotnetCoverage, 'collect', '-s', settings, '-f', 'cobertura'];
  const command = [...collect, '-o', output, 'dotnet', dll, ...args];
  const env = { DOTNET_ROLL_FORWARD: 'Major', DOTNET_COVERAGE_TELEMETRY_OPTOUT: '1' };
  const { status } = await run(command, { env });
  const works = status === 0 && / hits="1"/.test(fs.readFileSync(output, 'utf8'));
  return works ? { dotnetCoverage: timed(command, result, { env }) } : {};
}

async function measure({ program, args }) {
  const plain = ['dotnet', program.dll, ...args];
  const result = said((await succeed(plain)).stdout, 'result');
  const lines = recordingCommand(plain, ['--mode', 'lines', '--include', `${program.counted}!*`]);
  const variants = {
    plain: timed(plain, result),
    lines: timed(lines.command, result),
    coverlet: timed(['dotnet', program.instrumented, ...args], result),
    ...(await dotnetCoverageVariant(program, args, result)),
  };
  const seconds = await interleave(variants, { budgetSeconds: 20, warmUp: false });
  const { rows } = await report('lines', lines.file);
  return {
    seconds,
    hits: sum(
      rows.filter((row) => row.hits),
      'hits',
    ),
  };
}

printHeading(
  'Counting lines',
  `Time inside the program, from its Main to its result, so with compilation and with clrlens's ` +
    `rewriting of the library, but not coverlet's, which is done beforehand. The library is ` +
    `MimeKit ${MIMEKIT}; the peers are coverlet ${COVERLET} and dotnet-coverage ` +
    `${DOTNET_COVERAGE}, which marks blocks as run and does not count them.`,
);
const costs = [];
const targets = [];
for (const workload of WORKLOADS) {
  const { seconds, hits } = await measure(workload);
  const slowdown = (name) => ratio(seconds[name], seconds.plain);
  const added = (name) => seconds[name].map((each, round) => each - seconds.plain[round]);
  const share = ratio(added('lines'), added('coverlet'));
  costs.push([
    workload.title,
    `${(hits / 1e6).toFixed(0)} million`,
    formatEstimate(estimate(seconds.plain), ' s', 2),
    formatRatio(slowdown('lines')),
    formatRatio(slowdown('coverlet')),
    seconds.dotnetCoverage ? formatRatio(slowdown('dotnetCoverage')) : 'did not run',
  ]);
  const { limit } = workload.program;
  targets.push([
    workload.title,
    `${limit}×: ${verdict(slowdown('lines'), limit)}`,
    `${formatRatio(share)}: ${verdict(share, 0.5)}`,
  ]);
}
printTable(['Program', 'Hits', 'Alone', 'clrlens', 'coverlet', 'dotnet-coverage'], costs);
printTable(['Program', 'Slowdown at most', "Added time over coverlet's, at most 0.5×"], targets);
