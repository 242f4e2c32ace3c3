// The tarball on a real glibc 2.17, in a root folder that holds nothing else but .NET 8.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { assertNear, root, row, run, scratch, start, succeed, truthOf } from '../harness/index.js';
import { packageFile } from '../harness/packages.js';
import { programOn } from '../harness/runtimes.js';

const conda = path.join(root, 'build/old-glibc');
const jail = scratch();
const copy = (from, to) => succeed(['cp', '-rL', from, path.join(jail, to)]);

for (const dir of ['dev', 'proc', 'tmp']) fs.mkdirSync(path.join(jail, dir));
await copy(`${conda}/x86_64-conda-linux-gnu/sysroot/lib64`, 'lib64');
for (const name of ['libstdc++.so.6', 'libgcc_s.so.1']) await copy(`${conda}/lib/${name}`, 'lib64');
const [dotnet, dll] = await programOn(8, 'installed');
await programOn(8, 'leak');
await copy(path.dirname(dll), 'programs');
fs.mkdirSync(path.join(jail, 'net'));
for (const name of ['dotnet', 'host', 'shared']) await copy(path.join(dotnet, '..', name), 'net');
const tarball = await packageFile('linux-x64.tar.gz', 'linux-x64');
await succeed(['tar', '-xf', tarball, '-C', jail, '--strip-components=1']);

// One process holds the namespaces, so that the commands can see each other.
const MOUNT = 'mount --rbind /dev "$0/dev"; mount -t proc proc "$0/proc"; echo ready; exec cat';
const holder = start(['unshare', '-Urpfm', 'sh', '-ec', MOUNT, jail]);
await holder.waitForLine(/^ready$/);
const namespaces = `/proc/${holder.pid}/ns`;
const inJail = (...command) => [
  ...['env', '-u', 'DOTNET_ROOT', 'TMPDIR=/tmp', 'DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1'],
  ...['nsenter', '--preserve-credentials', `--user=${namespaces}/user`],
  ...[`--mount=${namespaces}/mnt`, `--pid=${namespaces}/pid_for_children`],
  ...['unshare', `--root=${jail}`, ...command],
];
const clrlens = (...args) => succeed(inJail('/bin/clrlens', ...args));

async function rowsOf(view) {
  const { meta, rows } = JSON.parse((await clrlens('report', view, 'out', '--json')).stdout);
  assert.equal(meta.complete, true);
  return rows;
}

test('the folder has glibc 2.17, on which the plain build does not start', async () => {
  assert.match((await succeed(inJail('/lib64/libc.so.6'))).stdout, /version 2\.17,/);
  await copy(path.join(root, 'build/clrlens'), 'plain');
  assert.match((await run(inJail('/plain', '--version'))).stderr, /shared libraries|GLIBC_/);
});

const record = (mode) =>
  clrlens('run', '--mode', mode, '-o', 'out', '--', '/net/dotnet', '/programs/installed.dll');

for (const mode of ['cpu', 'wall', 'timeline', 'trace']) {
  test(`${mode} mode`, async () => {
    const { burnt } = truthOf(await record(mode));
    const { total_ns } = row(await rowsOf('top'), 'ThreadClock.Burn(int)');
    if (mode === 'cpu') assertNear(total_ns, burnt, 0.15 * burnt);
    else assert.ok(total_ns > 0.85 * burnt, `${total_ns} ns of ${burnt}`);
  });
}

test('lines mode, and the page', async () => {
  await record('lines');
  assert.equal((await rowsOf('lines')).find((each) => /installed/.test(each.file)).hits, 1);
  await clrlens('view', 'out', '-o', 'page.html');
  assert.match(fs.readFileSync(path.join(jail, 'page.html'), 'utf8'), /^<!doctype html>/);
});

test('memory mode and a snapshot, of a running program', async () => {
  const server = start(inJail('/net/dotnet', '/programs/leak.dll'));
  await server.waitForLine(/^ready$/);
  const [, pid] = (await clrlens('ps')).stdout.match(/^ *(\d+) .*leak/m);
  await clrlens('attach', pid, '--mode', 'memory', '--duration', '3s', '-o', 'out');
  assert.ok((await rowsOf('allocations')).some((each) => each.type === 'byte[]'));
  await clrlens('snapshot', pid, '-o', 'out');
  assert.ok(row(await rowsOf('heap'), 'Shop.Session', 'type').count > 0);
  await server.stop();
});
