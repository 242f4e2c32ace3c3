// Do the commands of Linux and Windows give the same bytes, for the recordings of both?
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { clrlens, program, record } from '../harness/index.js';
import { hostileProcess, save } from '../harness/made-up.js';
import {
  assertSameOnBoth,
  awkwardFolder,
  clrlensOnWindows,
  startServing,
  unzipped,
} from '../harness/windows-command.js';
import { clrlensExe, recordOnWindows, windowsPath, windowsProgram, wine } from '../harness/wine.js';

const view = (name, ...more) => [
  ['report', name, 'FILE', ...more],
  ['report', name, 'FILE', '--json', ...more],
];
const exported = (format) => ['export', 'FILE', '--format', format, '-o', 'OUT'];
const PAGE = ['view', 'FILE', '-o', 'OUT'];

// Between them, every view and every format.
const READINGS = {
  '--mode cpu': [
    ...['top', 'tree', 'threads'].flatMap((name) => view(name)),
    ...view('callers', '--method', 'Step'),
    ...['collapsed', 'speedscope', 'pprof'].map(exported),
    ['diff', 'FILE', 'FILE', '--json'],
    ['diff', 'FILE', 'FILE', '-o', 'OUT'],
  ],
  '--mode timeline': [
    ...['locks', 'exceptions', 'jit', 'states', 'findings'].flatMap((name) => view(name)),
    exported('chrome'),
  ],
  '--mode trace': view('tree'),
  '--mode lines': [...view('lines'), ...['lcov', 'cobertura'].map(exported)],
  '--mode memory --exact --census': ['allocations', 'census', 'gc'].flatMap((name) => view(name)),
};

async function assertAllSame(file, readings) {
  for (const words of [...readings, PAGE]) {
    assert.equal(await assertSameOnBoth(file, words), 0, words.join(' '));
  }
}

for (const [flags, readings] of Object.entries(READINGS)) {
  test(`${flags}, recorded on Linux`, async () => {
    const { file } = await record(program('portable', 'exit', 0), flags.split(' '));
    await assertAllSame(file, readings);
  });

  test(`${flags}, recorded on Windows`, async () => {
    const command = windowsProgram('x64', 'portable', 'exit', 0);
    await assertAllSame((await recordOnWindows(command, flags.split(' '))).file, readings);
  });
}

test('a snapshot of a 32-bit program', async () => {
  const target = await startServing('x86');
  await target.work();
  const file = path.join(awkwardFolder(), 'größe.clrlens');
  await clrlensOnWindows(['snapshot', target.windowsPid, '-o', windowsPath(file)]);
  await target.finish();
  await assertAllSame(file, [...view('heap'), ...view('roots', '--type', 'Größe')]);
});

test('names that could act on a terminal', () =>
  assertAllSame(save(hostileProcess()), [...view('top'), exported('speedscope')]));

test('stdout carries binary exports unchanged, and a recording is not written over', async () => {
  const file = save(hostileProcess());
  const cwd = path.dirname(file);
  const name = path.basename(file);
  const script = `@"%CLRLENS%" export ${name} --format pprof >piped\r\n`;
  fs.writeFileSync(path.join(cwd, 'pipe.cmd'), script);
  await clrlens(['export', name, '--format', 'pprof', '-o', 'expected'], { cwd });
  const env = { CLRLENS: windowsPath(await clrlensExe()) };
  await wine.succeed(['cmd', '/c', 'pipe.cmd'], { cwd, env });
  const read = (each) => fs.readFileSync(path.join(cwd, each));
  assert.deepEqual(unzipped(read('piped')), unzipped(read('expected')));

  const before = read(name);
  const over = ['export', name, '--format', 'pprof', '-o', name.toUpperCase()];
  assert.notEqual((await clrlensOnWindows(over, { cwd })).status, 0);
  assert.deepEqual(read(name), before);
});

test('view opens the page with the browser that BROWSER names', async () => {
  const cwd = awkwardFolder();
  fs.cpSync(save(hostileProcess()), path.join(cwd, 'my run.clrlens'));
  fs.writeFileSync(path.join(cwd, 'browser.cmd'), '@copy %1 opened >NUL\r\n');
  const env = { BROWSER: 'browser' };
  const { stderr } = await clrlensOnWindows(['view', 'my run.clrlens'], { cwd, env });
  assert.equal(stderr, 'clrlens: wrote my run.clrlens.html\n');
  assert.match(fs.readFileSync(path.join(cwd, 'opened'), 'utf8'), /^<!doctype html>/i);
});
