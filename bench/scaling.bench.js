// Do time and memory grow in step with a recording, for everything that reads one?
import fs from 'node:fs';
import path from 'node:path';
import { generated } from '../tests/harness/faults.js';
import {
  clrlensPath,
  printHeading,
  printTable,
  scratch,
  succeed,
  verdict,
} from './harness/index.js';

const SCALE = 10;
// Sorting adds a logarithm, and ten times the data fits the processor's caches less well.
const MOST_GROWTH = 2 * SCALE;

const reports = (...views) => views.map((view) => `report ${view} FILE --json`);
const exports = (...formats) => formats.map((format) => `export FILE --format ${format}`);
const PAGES = ['view FILE -o PAGE', 'diff FILE FILE --json -o PAGE'];

const SHAPES = {
  timeline: {
    what: '50,000 samples over 10,000 stacks and 200 threads, with 17,500 events',
    size: 50_000,
    commands: [
      ...reports('top', 'tree', 'tree --async', 'callers', 'threads', 'allocations', 'census'),
      ...reports('gc', 'locks', 'exceptions', 'jit', 'states', 'findings'),
      ...['tree', 'callers'].map((view) => `report ${view} FILE`),
      ...exports('collapsed', 'speedscope', 'pprof', 'chrome'),
      ...PAGES,
    ],
  },
  lines: {
    what: '50,000 samples and as many statements',
    size: 50_000,
    commands: [...reports('lines'), 'report lines FILE', ...exports('lcov', 'cobertura'), PAGES[0]],
  },
  recursion: {
    what: 'twenty traced recursions, 200 deep',
    size: 200,
    commands: [...reports('top', 'tree', 'callers'), ...exports('collapsed', 'chrome'), ...PAGES],
  },
  heap: {
    what: '200,000 objects of 1,000 types',
    size: 200_000,
    commands: [...reports('heap', 'roots --type Type1_1'), ...PAGES],
  },
};

const [output, page] = ['output', 'page.html'].map((name) => path.join(scratch(), name));

// Processor time, to the millisecond, comes from the shell, and the peak of memory from GNU time.
const MEASURE = 'TIMEFORMAT="%3U %3S"; time command time -f %M "$@" >"$0"';

async function measure(command, file) {
  const words = command.split(' ').map((word) => ({ FILE: file, PAGE: page })[word] ?? word);
  const { stderr } = await succeed(['bash', '-c', MEASURE, output, clrlensPath, ...words]);
  const [kilobytes, user, system] = stderr.trim().split(/\s+/).slice(-3).map(Number);
  return { ms: (user + system) * 1000, mb: kilobytes / 1024, bytes: fs.statSync(output).size };
}

function rowOf(command, usual, large) {
  const growth = (figure) => large[figure] / usual[figure];
  const both = (figure) =>
    `${usual[figure].toFixed(0)} to ${large[figure].toFixed(0)} (${growth(figure).toFixed(1)}×)`;
  // Some outputs spell out every stack, and so outgrow a recording that gets deeper.
  const excess = Math.max(1, growth('bytes') / SCALE || 1);
  return [
    `\`${command}\``,
    both('ms'),
    both('mb'),
    usual.bytes ? `${growth('bytes').toFixed(1)}×` : '',
    verdict(Math.max(growth('ms'), growth('mb')), MOST_GROWTH * excess),
  ];
}

for (const [shape, { what, size, commands }] of Object.entries(SHAPES)) {
  const [usual, large] = [await generated(shape, size), await generated(shape, size * SCALE)];
  const rows = [];
  for (const command of commands)
    rows.push(rowOf(command, await measure(command, usual), await measure(command, large)));
  printHeading(
    `Scaling: ${shape}`,
    `From ${what} to ten times that, one run each. Linear means that neither figure grew more ` +
      'than twice as much as the larger of the input and the output.',
  );
  printTable(['Command', 'CPU ms', 'Peak MB', 'Output', 'Linear'], rows);
}
