// How long the commands that read a recording take on a large one.
import path from 'node:path';
import {
  clrlensPath,
  estimate,
  formatEstimate,
  interleave,
  manySamples,
  printHeading,
  printTable,
  scratch,
  succeed,
  verdict,
} from './harness/index.js';

const REPORT_LIMIT_MS = 1000;

const file = await manySamples({ samples: 1_000_000, stacks: 100_000 });
const output = path.join(scratch(), 'output');
const commands = [
  'report top FILE',
  'report top FILE --json',
  'report tree FILE',
  'report tree FILE --json',
  'report callers FILE',
  'report threads FILE',
  'export FILE --format collapsed',
  'diff FILE FILE',
];

async function milliseconds(command) {
  const words = command.split(' ').map((word) => (word === 'FILE' ? file : word));
  const { seconds } = await succeed(['sh', '-c', 'exec "$@" >"$0"', output, clrlensPath, ...words]);
  return seconds * 1000;
}

const variants = Object.fromEntries(commands.map((each) => [each, () => milliseconds(each)]));
const results = await interleave(variants, { rounds: 7, budgetSeconds: 20 });

printHeading(
  'Reports',
  'A generated recording of 1,000,000 samples over 100,000 distinct stacks. Each figure is the ' +
    "whole command's wall time, with its output going to a file.",
);
printTable(
  ['Command', 'Time', 'Under a second'],
  commands.map((command) => {
    const time = estimate(results[command]);
    const target = command.startsWith('report') ? verdict(time, REPORT_LIMIT_MS) : '';
    return [`\`${command}\``, formatEstimate(time, ' ms', 0), target];
  }),
);
