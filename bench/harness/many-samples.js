// A workload for whatever reads recordings.
import fs from 'node:fs';
import path from 'node:path';
import { nativeProgram, scratch, start } from '../../tests/harness/index.js';

/** Writes a made-up recording and returns its path. */
export async function manySamples({ samples = 1_000_000, stacks = 100_000 } = {}) {
  const generator = start([await nativeProgram('many_samples'), samples, stacks]);
  if ((await generator.wait()).status !== 0) throw new Error('many_samples failed');
  const file = path.join(scratch(), 'many.clrlens');
  fs.writeFileSync(file, generator.stdoutBytes);
  return file;
}
