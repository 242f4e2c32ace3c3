// --mode trace against programs that count their own calls.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { compilerWorkload } from '../bench/harness/compiler.js';
import {
  assertAtLeast,
  assertAtMost,
  assertNear,
  clrlens,
  eventually,
  program,
  record,
  report,
  row,
  runtime,
  shared,
  startRecording,
  succeed,
  testOnSdk,
} from './harness/index.js';

const TRACE = ['--mode', 'trace'];
const CASES = [...TRACE, '--include', 'Cases.*'];
const MILLISECOND = 1e6;

const cases = (...scenarios) => program('trace_cases', ...scenarios);

/** `Cases.Calls.Box<long>.Holds<string>(long)` is `Holds`. */
function shortName(method) {
  let name = method.replace(/\(.*/, '');
  while (/<[^<>]*>/.test(name)) name = name.replace(/<[^<>]*>/g, '');
  return name.split('.').at(-1);
}

/** What the program printed as `WORD NAME NUMBER`, by name. */
function printed(stdout, word) {
  const lines = stdout.matchAll(new RegExp(`^${word} (\\w+) (\\d+)$`, 'gm'));
  return Object.fromEntries([...lines].map(([, name, number]) => [name, Number(number)]));
}

/** Calls by short name. A constructor or iterator that the compiler wrote cannot count itself. */
async function counted(file, ...filters) {
  const calls = {};
  for (const { method, calls: count } of (await report('top', file, ...filters)).rows) {
    if (!count || /\.Box\(|\.state\b/.test(method)) continue;
    calls[shortName(method)] = (calls[shortName(method)] ?? 0) + count;
  }
  return calls;
}

/** Each method's callers in the tree, by short name; '' is the root. */
async function callers(file) {
  const found = {};
  const path = [];
  const { rows } = await report('tree', file);
  for (const { method, depth } of rows) {
    path.length = depth - rows[0].depth;
    (found[shortName(method)] ??= new Set()).add(path.at(-1) ?? '');
    path.push(shortName(method));
  }
  return (name) => [...(found[name] ?? [])].sort();
}

const SCENARIOS =
  'recursion generics members tails exceptions callbacks threads registers async tiers lingering';
const everything = (env) => shared(() => record(cases(...SCENARIOS.split(' ')), CASES, { env }));
const tiered = everything({});
const optimized = everything({ DOTNET_TieredCompilation: '0' });

for (const [code, recording] of Object.entries({ tiered, optimized })) {
  test(`counts equal the program's own, in ${code} code`, async () => {
    const { file, stdout } = await recording();
    const truth = printed(stdout, 'calls');
    assertAtLeast(Object.keys(truth).length, 55, 'the number of methods');
    assert.deepEqual(await counted(file), truth);
    const { meta } = await report('top', file);
    assert.deepEqual([meta.mode, meta.complete, meta.lost], ['trace', true, 0]);
  });

  test(`calls from a clause are under the method that holds it, in ${code} code`, async () => {
    const callersOf = await callers((await recording()).file);
    const expected = {
      InFinally: 'Guarded',
      InFilter: 'Filtering',
      InThrowingFilter: 'Filtering',
      InNestedFilter: 'InFilter',
      InCatch: 'Filtering',
      InFilteringAfter: 'Filtering',
      InInnerCatch: 'Rethrow',
      InOuterCatch: 'Rethrowing',
      InCollision: 'Colliding',
      InCrossing: 'Crossing',
      InFault: 'Faulting',
      Filtering: 'AllExceptions',
      Faulting: 'AllExceptions',
      AllExceptions: '',
    };
    for (const [method, caller] of Object.entries(expected))
      assert.deepEqual(callersOf(method), [caller], method);
  });
}

test('an exception ends the frames of a recursion up to the one that catches it', async () => {
  const { rows } = await report('tree', (await tiered()).file);
  assert.equal(row(rows, /InSecondFrame/).depth, row(rows, /AllExceptions/).depth + 3);
});

test('the tree keeps its shape through on-stack replacement and tiering', async () => {
  const callersOf = await callers((await tiered()).file);
  assert.deepEqual(callersOf('InLoop'), ['ReplacedOnStack']);
  assert.deepEqual(callersOf('ReplacedOnStack'), ['Tiers']);
  assert.deepEqual(callersOf('Promoted'), ['Tiers']);
  assert.deepEqual(callersOf('LastCall'), ['Promoted']);
  // In 64 bits, such a call is a tail call in code that is optimized from the start.
  const caller = runtime().word === 8 ? 'Tiers' : 'Promoted';
  assert.deepEqual((await callers((await optimized()).file))('LastCall'), [caller]);
});

test("a tail call's target takes its caller's place", async () => {
  const callersOf = await callers((await tiered()).file);
  for (const method of ['IsEven', 'IsOdd', 'CountDown', 'Jump', 'AfterTails'])
    assert.deepEqual(callersOf(method), ['AllTails'], method);
});

test('left to itself, the JIT would hide tail recursion in a loop', async () => {
  const command = ['env', 'DOTNET_TailCallLoopOpt=1', ...(await cases('tails'))];
  const { file, stdout } = await record(command, CASES);
  assertAtLeast(printed(stdout, 'calls').CountDown, 1000);
  assert.equal((await counted(file)).CountDown, 1);
});

test('calls from native code are under the method that called out, or at a root', async () => {
  assert.deepEqual((await callers((await tiered()).file))('FromNative'), ['', 'Callbacks']);
});

test('threads keep their own trees, those that ended and those alive at exit', async () => {
  const { file } = await tiered();
  assert.deepEqual(await counted(file, '--thread', 'worker'), { Work: 200, Step: 100_000 });
  assert.deepEqual(await counted(file, '--thread', 'lingering'), { Stay: 1, Step: 1 });
  const { rows } = await report('top', file);
  assertAtLeast(row(rows, /\.Stay\(/).self_ns, 95 * MILLISECOND, 'the time of the unfinished call');
});

test('methods of unloaded assemblies keep their own names and counts', async () => {
  const calls = await counted((await record(program('unloads', 29), TRACE)).file);
  // Every tenth round keeps the original names.
  for (let round = 0; round < 29; round += round % 10 === 8 ? 2 : 1) {
    const number = String(round).padStart(4, '0');
    assert.deepEqual([calls[`Widget${number}`], calls[`Late${number}`]], [100 + round, 1 + round]);
  }
});

test("times agree with the program's own clock", async () => {
  const { file, stdout } = await record(cases('times'), CASES);
  const truth = printed(stdout, 'time');
  const { rows } = await report('top', file);
  // The clock inside a method misses only what comes before its first line and after its last.
  const check = (measured, clock, what) => {
    assertAtLeast(measured, 0.99 * clock, what);
    assertAtMost(measured, 1.1 * clock + 60 * MILLISECOND, what);
  };
  for (const name of ['Outer', 'Inner', 'Thrower'])
    check(row(rows, new RegExp(`\\.${name}\\(`)).total_ns, truth[name], name);
  const [outer, inner] = [row(rows, /\.Outer\(/), row(rows, /\.Inner\(/)];
  assertNear(outer.self_ns + inner.total_ns, outer.total_ns, 1000, 'self and callee time');
  assertAtLeast(row(rows, /AllTimes/).self_ns, 199 * MILLISECOND, 'the time in the catch clause');
});

test('counts stay exact and memory bounded past the limits of the tree', async () => {
  const { file, stdout } = await record(cases('deep', 'paths'), CASES);
  assert.deepEqual(await counted(file), printed(stdout, 'calls'));
  assertAtMost(printed(stdout, 'grew').Paths, 100 << 20, 'the growth of the working set');
  const text = await clrlens(['report', 'top', file]);
  assert.match(text.stdout + text.stderr, /more than 2048 deep/);
});

test('the recording is written as the program runs', async () => {
  const recording = await startRecording(cases('recursion', 'pause'), CASES);
  await recording.waitForLine(/^paused$/);
  const sofar = () => counted(recording.file).catch(() => ({}));
  await eventually('the counts', async () => (await sofar()).Pong === 250);
  await recording.stop();
  assert.equal((await counted(recording.file)).Fibonacci, 21891);
  assert.equal((await report('top', recording.file)).meta.complete, false);
});

test('--delay leaves out the calls before it, and keeps their frames', async () => {
  const command = await cases('recursion', 'pause', 'generics');
  const began = performance.now();
  const recording = await startRecording(command, [...TRACE, '--delay', '1500ms']);
  await recording.waitForLine(/^paused$/);
  const pausedInTime = performance.now() - began < 1500;
  const hasBegun = () => report('top', recording.file).then(({ rows }) => rows.length > 0);
  await eventually('the start of the recording', () => hasBegun().catch(() => false));
  recording.send();
  await recording.wait();
  const calls = await counted(recording.file);
  assert.equal(calls.Identity, 400);
  assert.deepEqual((await callers(recording.file))('Generics'), ['Main']);
  // A loaded machine may still be in the recursion when the delay ends.
  if (pausedInTime) assert.deepEqual([calls.Main, calls.Fibonacci], [undefined, undefined]);
});

test('--duration ends the counting and leaves the program running', async () => {
  const flags = [...CASES, '--duration', '100ms'];
  const recording = await startRecording(cases('pause', 'recursion', 'exceptions'), flags);
  await recording.waitForLine(/^paused$/);
  const isOver = () => report('top', recording.file).then(({ meta }) => meta.complete);
  await eventually('the end of the recording', () => isOver().catch(() => false));
  recording.send();
  const { status, stdout } = await recording.wait();
  assert.deepEqual([status, printed(stdout, 'calls').Fibonacci], [0, 21891]);
  assert.deepEqual(await counted(recording.file), {});
});

test("by default only the program's assemblies are traced, less those excluded", async () => {
  const flags = [...TRACE, '--exclude', 'trace_cases!Tally.*', '--exclude', '*.Ping'];
  const { file } = await record(cases('recursion'), flags);
  const { rows } = await report('top', file);
  assert.deepEqual([...new Set(rows.map((each) => each.module))], ['trace_cases']);
  const calls = await counted(file);
  assert.deepEqual([calls.Main, calls.Pong, calls.Ping, calls.Hit], [1, 250, undefined, undefined]);
});

test('a precompiled method of the framework is counted when it is included', async () => {
  const flags = [...TRACE, '--include', 'System.Collections.Concurrent.*.GetOrAdd'];
  const { file, stdout } = await record(cases('recursion'), flags);
  const tallied = Object.values(printed(stdout, 'calls')).reduce((a, b) => a + b);
  assert.deepEqual(await counted(file), { GetOrAdd: tallied });
});

test('the rest of the framework still runs precompiled', async () => {
  const compiled = async (flags) =>
    printed((await record(cases('compiled'), flags)).stdout, 'compiled').Methods;
  const [own, all] = [await compiled(TRACE), await compiled([...TRACE, '--include', '*'])];
  assertAtMost(own, all / 4, 'the number of methods compiled');
});

test('a pattern that chooses nothing is reported', async () => {
  const { stderr } = await record(cases('recursion'), [...TRACE, '--include', 'Cases.Nothing']);
  assert.match(stderr, /no method was traced/);
});

testOnSdk('the C# compiler writes the same assembly', async () => {
  const { command, output } = compilerWorkload({ files: 1 });
  await succeed(command);
  const expected = fs.readFileSync(output);
  fs.rmSync(output);
  const { file } = await record(command, TRACE);
  assert.ok(fs.readFileSync(output).equals(expected));
  const { meta, rows } = await report('top', file);
  assert.equal(meta.lost, 0);
  assert.equal(row(rows, /\.CSharpCompiler\.CreateCompilation\(/).calls, 1);
  assertAtLeast(rows.length, 5000, 'the number of methods');
});
