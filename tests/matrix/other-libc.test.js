// A command built for one C library attaches to a process that has the other. For the musl cell.
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { assertWorkTimed, ledger } from '../framework/ledger.js';
import { assertRefused, newRecordingPath, startTarget } from '../harness/attaching.js';
import { clrlensPath, dotnet, root, run, scratch, sdk, start } from '../harness/index.js';

const glibcCommand = path.join(root, 'build/clrlens');

// The assembly asks for the version under test, and the SDK's runtime may be an earlier patch.
async function startLedger(host) {
  const version = host === dotnet ? [] : ['--fx-version', sdk().runtimeVersion];
  return startTarget({ command: [host, ...version, await ledger()] });
}

for (const [from, command, to, host] of [
  ['glibc', glibcCommand, 'musl', dotnet],
  ['musl', clrlensPath, 'glibc', 'dotnet'],
]) {
  test(`the command for ${from} attaches twice to a process on ${to}`, async () => {
    const target = await startLedger(host);
    for (let times = 0; times < 2; times++) {
      const file = newRecordingPath();
      const attach = start([command, 'attach', target.pid, '-o', file]);
      await attach.waitForLine(/^clrlens: recording/, 'stderr');
      await target.ask('work');
      attach.kill('SIGINT');
      await attach.wait();
      await assertWorkTimed({ file, stdout: target.stdout });
    }
    await target.finish();
  });
}

test('without the agent for musl, it says which file to copy', async () => {
  const dir = scratch();
  for (const name of ['clrlens', 'libclrlens.so'])
    fs.cpSync(path.join(root, 'build', name), path.join(dir, name));
  const target = await startLedger(dotnet);
  const refused = await run(['./clrlens', 'attach', target.pid], { cwd: dir });
  assertRefused(refused, /it runs on musl, and .*libclrlens-musl\.so is missing/);
  await target.finish();
});
