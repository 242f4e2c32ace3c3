// Does the Windows build record, attach and report, under Wine? tests/matrix has the full runs.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import {
  assembly,
  assertAtLeast,
  describeResult,
  program,
  record,
  report,
  row,
  shared,
  truthOf,
} from './harness/index.js';
import {
  KEPT,
  STEP,
  STEPS,
  assertSameOnBoth,
  attachAndWork,
  awkwardFolder,
  clrlensOnWindows,
  startServing,
} from './harness/windows-command.js';
import { ARCHES, clrlensExe, windowsExecutable, wine } from './harness/wine.js';

const WORDS = ['two words', '', 'say "hi"', 'C:\\my dir\\', '*', '日本語 🙂', '--mode'];

// The command, its agents, the program and the recording all lie in an awkward folder.
async function traceIn(arch) {
  const cwd = awkwardFolder();
  const built = path.dirname(await clrlensExe());
  for (const name of ['clrlens.exe', ...ARCHES.map((each) => `clrlens-${each}.dll`)]) {
    fs.cpSync(path.join(built, name), path.join(cwd, name));
  }
  await windowsExecutable(arch, await assembly('portable'), cwd);
  const launcher = ['clrlens.exe', 'run', '--mode', 'trace', '-o', 'größe 1.clrlens', '--'];
  const result = await wine.run([...launcher, 'portable', 'exit', 7, ...WORDS], { cwd });
  return { ...result, file: path.join(cwd, 'größe 1.clrlens') };
}
const traced = { x64: shared(() => traceIn('x64')), x86: shared(() => traceIn('x86')) };

for (const [arch, bits] of Object.entries({ x64: 64, x86: 32 })) {
  test(`run counts the calls of a ${bits}-bit program, and keeps its words and status`, async () => {
    const recording = await traced[arch]();
    assert.equal(recording.status, 7, describeResult(recording));
    assert.deepEqual(truthOf(recording), { bits, words: WORDS });
    assert.match(recording.stderr, /clrlens view "größe 1.clrlens"\n/);
    const { meta, rows } = await report('top', recording.file);
    assert.equal(row(rows, STEP).calls, STEPS);
    assert.deepEqual([meta.complete, meta.processes[0].name], [true, 'portable']);
  });
}

test('each system reads the recordings of the other, with the same results', async () => {
  const fromLinux = await record(program('portable', 'exit', 0));
  for (const { file } of [fromLinux, await traced.x86()]) {
    for (const words of [
      ['report', 'tree', 'FILE'],
      ['export', 'FILE', '--format', 'pprof', '-o', 'OUT'],
    ]) {
      assert.equal(await assertSameOnBoth(file, words), 0);
    }
  }
});

test('ps, attach and snapshot reach a running program', async () => {
  const target = await startServing('x64');
  const { rows } = JSON.parse((await clrlensOnWindows(['ps', '--json'])).stdout);
  assert.match(row(rows, Number(target.windowsPid), 'pid').command, /portable\.exe"? serve$/);

  const top = await report('top', await attachAndWork(target));
  assertAtLeast(row(top.rows, STEP).self_ns, 10e6);
  assert.equal(top.meta.complete, true);

  const cwd = awkwardFolder();
  const result = await clrlensOnWindows(['snapshot', target.windowsPid, '-o', 'h.clrlens'], { cwd });
  assert.equal(result.status, 0, describeResult(result));
  const heap = await report('heap', path.join(cwd, 'h.clrlens'));
  assert.equal(row(heap.rows, KEPT, 'type').count, STEPS);
  await target.finish();
});
