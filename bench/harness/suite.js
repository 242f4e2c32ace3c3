// suite.js [NAME...]: runs every bench/NAME.bench.js, or only those named, one at a time.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { root, sdk } from '../../tests/harness/index.js';

const ENDING = '.bench.js';
const known = fs
  .readdirSync(path.join(root, 'bench'))
  .filter((file) => file.endsWith(ENDING))
  .map((file) => path.basename(file, ENDING));
const wanted = process.argv.length > 2 ? process.argv.slice(2) : known;

const unknown = wanted.find((name) => !known.includes(name));
if (unknown) {
  console.error(`there is no benchmark ${unknown}; there are: ${known.join(', ')}`);
  process.exit(2);
}

console.log(
  `Measured on ${os.availableParallelism()} cores of ${os.cpus()[0].model}, ${os.type()} ` +
    `${os.release()}, .NET ${sdk().runtimeVersion}. Figures are medians, with 95% intervals.`,
);
for (const name of wanted) {
  console.log(`\n## ${name}`);
  const began = performance.now();
  const options = { cwd: root, stdio: 'inherit' };
  const { status } = spawnSync(process.execPath, [`bench/${name}${ENDING}`], options);
  const seconds = Math.round((performance.now() - began) / 1000);
  console.error(`${name} ${status === 0 ? 'took' : 'failed after'} ${seconds} s`);
  if (status !== 0) process.exitCode = 1;
}
