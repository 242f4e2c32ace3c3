// Each mode on .NET 6 and .NET Core 3.1, for which the other test programs do not compile.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertWorkTimed, checks, ledger, named, notesIn } from '../framework/ledger.js';
import {
  assertRefused,
  newRecordingPath,
  snapshot,
  startAttach,
  startTarget,
} from '../harness/attaching.js';
import { assertNear, clrlens, dotnet, record, report, row, runtime } from '../harness/index.js';

const hasEvents = runtime().major >= 5;

const recordLedger = async (mode, scenarios) =>
  record([dotnet, await ledger(), ...scenarios], ['--mode', ...mode.split(' ')]);

const further = {
  async timeline({ file }) {
    assert.equal(row((await report('exceptions', file)).rows, /Emitted/).count, 1);
    const { rows } = await report('locks', file);
    if (hasEvents) row(rows.filter(({ kind }) => kind === 'lock'), named('Contend()'));
    else assert.match(await notesIn(file), /waits for locks are not recorded/);
  },
  async memory({ file }) {
    const { rows } = await report('allocations', file);
    if (hasEvents) assertNear(row(rows, 'Ledger.Entry[]', 'type').bytes, 24e6, 3e6);
    else assert.match(await notesIn(file), /no allocations were sampled/);
  },
};

for (const [mode, check] of Object.entries(checks)) {
  test(mode, async () => {
    const recording = await check(recordLedger);
    await further[mode]?.(recording);
    const { meta } = await report('threads', recording.file);
    assert.deepEqual([meta.complete, meta.lost], [true, 0]);
  });
}

const startLedger = async () => startTarget({ command: [dotnet, await ledger()] });

test('attach, twice', async () => {
  const target = await startLedger();
  for (let times = 0; times < 2; times++) {
    const attach = await startAttach(target.pid);
    await target.ask('work');
    await assertWorkTimed({ file: await attach.finish(), stdout: target.stdout });
  }
  await target.finish();
});

test('snapshot', async () => {
  const target = await startLedger();
  await target.ask('keep');
  if (hasEvents) {
    const { rows } = await report('heap', await snapshot(target.pid));
    assert.equal(row(rows, 'Ledger.Entry', 'type').count, 1234);
  } else {
    const refused = await clrlens(['snapshot', target.pid, '-o', newRecordingPath()]);
    assertRefused(refused, /needs \.NET 5/);
  }
  await target.finish();
});
