// Each mode once, for runtimes that the other test programs do not compile for, or run too slowly on.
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
import {
  assertAtLeast,
  assertNear,
  clrlens,
  dotnet,
  record,
  report,
  row,
  runtime,
  sum,
} from '../harness/index.js';

const hasEvents = runtime().major >= 5;

const recordLedger = async (mode, scenarios) =>
  record([dotnet, await ledger(), ...scenarios], ['--mode', ...mode.split(' ')]);

const further = {
  async timeline({ file }) {
    assert.equal(row((await report('exceptions', file)).rows, /Emitted/).count, 1);
    const { rows } = await report('locks', file);
    if (hasEvents)
      row(
        rows.filter(({ kind }) => kind === 'lock'),
        named('Contend()'),
      );
    else assert.match(await notesIn(file), /waits for locks are not recorded/);
  },
  async memory({ file }) {
    const { rows } = await report('allocations', file);
    // About 230 random samples, so the tolerance is four standard errors.
    if (hasEvents) assertNear(row(rows, 'Ledger.Entry[]', 'type').bytes, 24e6, 6.3e6);
    else assert.match(await notesIn(file), /no allocations were sampled/);
  },
};

// For a blocked thread /proc shows the emulator's own registers, so a wait has its time but no stack.
// walks.test.js walks such stacks.
const emulated = {
  async wall() {
    const recording = await recordLedger('wall', ['sleep']);
    const { rows } = await report('states', recording.file);
    const first = rows.filter(({ thread }) => thread === rows[0].thread);
    assertAtLeast(
      sum(
        first.filter(({ state }) => state === 'waiting'),
        'duration_ns',
      ),
      180e6,
      'the time asleep',
    );
    return recording;
  },
};
const chosen = { ...checks, ...(process.env.CLRLENS_TEST_EMULATED && emulated) };

for (const [mode, check] of Object.entries(chosen)) {
  test(mode, async () => {
    const recording = await check(recordLedger);
    await further[mode]?.(recording);
    const { meta } = await report('threads', recording.file);
    assert.deepEqual([meta.complete, meta.lost], [true, 0]);
  });
}

const startLedger = async () => startTarget({ command: [dotnet, await ledger()] });

if (runtime().major < 5) {
  test('attach and snapshot are refused, and the program is left alone', async () => {
    const target = await startLedger();
    for (const command of ['attach', 'snapshot']) {
      const refused = await clrlens([command, target.pid, '-o', newRecordingPath()]);
      assertRefused(refused, /\.NET Core 3\.1.*clrlens run/);
    }
    await target.finish();
  });
} else {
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
    const { rows } = await report('heap', await snapshot(target.pid));
    assert.equal(row(rows, 'Ledger.Entry', 'type').count, 1234);
    await target.finish();
  });
}
