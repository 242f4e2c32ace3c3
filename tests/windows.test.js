// Does the Windows build record, attach and report, under Wine? tests/matrix has the full runs.
import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';
import {
  assertAtLeast,
  describeResult,
  program,
  record,
  report,
  row,
  shared,
} from './harness/index.js';
import {
  KEPT,
  STEP,
  STEPS,
  assertSameOnBoth,
  assertTracesInAwkwardFolder,
  attachAndWork,
  awkwardFolder,
  clrlensOnWindows,
  startServing,
} from './harness/windows-command.js';
import { assertModeWorks } from './harness/wine-ledger.js';

const traced = shared(() => assertTracesInAwkwardFolder('x64'));

test('run counts the calls of a program, and keeps its words and status', traced);

for (const mode of ['timeline', 'memory --exact'])
  test(`${mode} gives the program's own answers`, () => assertModeWorks('x64', mode));

test('each system reads the recordings of the other, with the same results', async () => {
  const fromLinux = await record(program('portable', 'exit', 0));
  for (const { file } of [fromLinux, await traced()]) {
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
  const result = await clrlensOnWindows(['snapshot', target.windowsPid, '-o', 'h.clrlens'], {
    cwd,
  });
  assert.equal(result.status, 0, describeResult(result));
  const heap = await report('heap', path.join(cwd, 'h.clrlens'));
  assert.equal(row(heap.rows, KEPT, 'type').count, STEPS);
  await target.finish();
});
