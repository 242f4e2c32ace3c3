// suite.js [NAME...]: runs the linters, the C unit tests and the test files, or only those named,
// and ends with the count. `make test` builds what they need and calls this.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { run } from './commands.js';
import { root } from './paths.js';

const LINTERS = ['clang-format', 'clang-tidy', 'prettier', 'eslint', 'tsc', 'shellcheck'];
const TIMEOUT_MS = 600_000;
// Tests compare with CPU clocks and need some CPU each, but more than a few at once gains little.
const LANES = Number(process.env.CLRLENS_TEST_LANES) || Math.min(os.availableParallelism(), 4);

/** The names in a folder that have this ending, largest file first as a guess at the slowest. */
function namesIn(folder, ending) {
  const dir = path.join(root, folder);
  const size = (file) => fs.statSync(path.join(dir, file)).size;
  return (fs.existsSync(dir) ? fs.readdirSync(dir) : [])
    .filter((file) => file.endsWith(ending))
    .sort((a, b) => size(b) - size(a))
    .map((file) => file.slice(0, -ending.length));
}

const lintJob = (name) => ({
  name: 'lint',
  title: name,
  command: ['make', '-s', '-k', `-j${LANES}`, `lint-${name}`],
  count: (_, status) => ({ passed: Number(status === 0), failed: 0 }),
});

const unitJob = (name) => ({
  name,
  title: `tests/unit/${name}_test.c`,
  command: [`build/unit/${name}_test`],
  count(output) {
    const lines = (mark) => output.split('\n').filter((line) => line.startsWith(mark)).length;
    const passed = lines('[       OK ]');
    return { passed, failed: lines('[ RUN      ]') - passed };
  },
});

const fileJob = (name) => ({
  name,
  title: `tests/${name}.test.js`,
  command: [process.execPath, '--test-reporter=spec', `tests/${name}.test.js`],
  count(output) {
    const total = (word) => Number(output.match(`(?:^|\n)ℹ ${word} (\\d+)\n`)?.[1] ?? 0);
    // Whatever did not pass failed: nothing is skipped here.
    return { passed: total('pass'), failed: total('tests') - total('pass') };
  },
});

async function runJob(job, verbose) {
  const options = {
    cwd: root,
    timeout: TIMEOUT_MS,
    env: { MAKEFLAGS: '', FORCE_COLOR: undefined },
  };
  const { status, seconds, stdout, stderr } = await run(job.command, options).catch((error) => ({
    seconds: TIMEOUT_MS / 1000,
    stdout: '',
    stderr: `${error.message}\n`,
  }));
  const counts = job.count(stdout, status);
  if (status !== 0 || counts.passed === 0) counts.failed ||= 1;
  if (counts.failed || verbose) process.stdout.write(stdout + stderr);
  const outcome = counts.failed ? `${counts.failed} failed` : `${counts.passed} passed`;
  console.log(
    `${counts.failed ? 'FAIL' : 'ok  '} ${job.title}: ${outcome}, ${seconds.toFixed(1)} s`,
  );
  return { title: job.title, ...counts };
}

async function runJobs(jobs, verbose) {
  const waiting = [...jobs];
  const results = [];
  const lane = async () => {
    while (waiting.length) results.push(await runJob(waiting.shift(), verbose));
  };
  await Promise.all(Array.from({ length: LANES }, lane));
  return results;
}

const wanted = process.argv.slice(2);
const jobs = [
  ...LINTERS.map(lintJob),
  ...namesIn('tests', '.test.js').map(fileJob),
  // Some share a name with a test file, which is all that a cell of the matrix means.
  ...(process.env.CLRLENS_TEST_CELL ? [] : namesIn('tests/unit', '_test.c')).map(unitJob),
  // A file in a folder of tests/ runs only when it is named, as the matrix does.
  ...wanted
    .filter((name) => name.includes('/') && fs.existsSync(path.join(root, `tests/${name}.test.js`)))
    .map(fileJob),
].filter((job) => !wanted.length || wanted.includes(job.name));

const unknown = wanted.filter((name) => !jobs.some((job) => job.name === name));
if (unknown.length) {
  console.error(`there is no tests/${unknown[0]}.test.js or tests/unit/${unknown[0]}_test.c`);
  process.exit(2);
}

const results = await runJobs(jobs, wanted.length > 0);
const failures = results.filter((result) => result.failed);
const total = (field) => results.reduce((count, result) => count + result[field], 0);
if (failures.length) console.log(`\nFailures in: ${failures.map((each) => each.title).join(', ')}`);
console.log(`${total('passed')} passed, ${total('failed')} failed`);
process.exitCode = failures.length ? 1 : 0;
