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

/** Runs the command, checks its result, and returns the program's own seconds. */
async function time(command, result) {
  const { stdout } = await succeed(command);
  assert.equal(said(stdout, 'result'), result);
  return Number(said(stdout, 'seconds'));
}

// It counts as having run only if it reports a covered line of the assembly.
async function timeDotnetCoverage({ dll, counted }, args) {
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
  const env = { DOTNET_ROLL_FORWARD: 'Major', DOTNET_COVERAGE_TELEMETRY_OPTOUT: '1' };
  const { status, stdout } = await run([...collect, '-o', output, 'dotnet', dll, ...args], { env });
  const ran = status === 0 && / hits="1"/.test(fs.readFileSync(output, 'utf8'));
  return ran ? Number(said(stdout, 'seconds')) : null;
}

// dotnet-coverage is slow and decides no target, so it gets one run.
async function measure({ program, args }) {
  const plain = ['dotnet', program.dll, ...args];
  const result = said((await succeed(plain)).stdout, 'result');
  const lines = recordingCommand(plain, ['--mode', 'lines', '--include', `${program.counted}!*`]);
  const seconds = await interleave(
    {
      plain: () => time(plain, result),
      lines: () => time(lines.command, result),
      coverlet: () => time(['dotnet', program.instrumented, ...args], result),
    },
    { rounds: 15, warmUp: false },
  );
  const counted = (await report('lines', lines.file)).rows.filter((row) => row.hits);
  return {
    ...seconds,
    dotnetCoverage: await timeDotnetCoverage(program, args),
    hits: sum(counted, 'hits'),
  };
}

printHeading(
  'Counting lines',
  `Time inside the program, from its Main to its result: with compilation, and with clrlens's ` +
    `rewriting of the library but not coverlet's, which is done beforehand. The library is ` +
    `MimeKit ${MIMEKIT}. coverlet ${COVERLET} takes part in each round. dotnet-coverage ` +
    `${DOTNET_COVERAGE}, which marks blocks as run and does not count them, has one run.`,
);
const costs = [];
const targets = [];
for (const workload of WORKLOADS) {
  const measured = await measure(workload);
  const alone = estimate(measured.plain);
  const slowdown = ratio(measured.lines, measured.plain);
  const peer = (seconds) => (seconds ? `${(seconds / alone.median).toFixed(2)}×` : 'did not run');
  const added = (times) => times.map((seconds, round) => seconds - measured.plain[round]);
  const share = ratio(added(measured.lines), added(measured.coverlet));
  costs.push([
    workload.title,
    `${(measured.hits / 1e6).toFixed(0)} million`,
    formatEstimate(alone, ' s', 2),
    formatRatio(slowdown),
    formatRatio(ratio(measured.coverlet, measured.plain)),
    peer(measured.dotnetCoverage),
  ]);
  const { limit } = workload.program;
  targets.push([
    workload.title,
    `${limit}×: ${verdict(slowdown, limit)}`,
    `${formatRatio(share)}: ${verdict(share, 0.5)}`,
  ]);
}
printTable(['Program', 'Hits', 'Alone', 'clrlens', 'coverlet', 'dotnet-coverage'], costs);
printTable(['Program', 'Slowdown at most', "Added time over coverlet's, at most 0.5×"], targets);
