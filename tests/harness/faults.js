// What the tests of faults and limits share.
import path from 'node:path';
import { succeed } from './commands.js';
import { scratch } from './paths.js';
import { nativeProgram } from './programs.js';

/** Set by `make faults`. Without it, tests that have many cases take a fixed sample of them. */
export const everyCase = Boolean(process.env.EVERY_CASE);

/** One in `step` of the cases, beginning at `offset`; or all of them under `make faults`. */
export const sampleOf = (cases, step, offset = 0) =>
  cases.filter((_, index) => everyCase || index % step === offset % step);

export const MODES = ['cpu', 'timeline', 'trace', 'lines', 'memory --exact --census', 'wall'];

export const flagsOf = (mode) => ['--mode', ...mode.split(' ')];

/** A command under limits in the form that prlimit takes. */
export const limited = (limits, command) => ['prlimit', '--core=0', ...limits, '--', ...command];

/** The path of a recording by bench/programs/every_record.c. */
export async function generated(shape, size) {
  const file = path.join(scratch(), `${shape}.clrlens`);
  await succeed([await nativeProgram('every_record'), shape, size, file]);
  return file;
}
