// keep.js VERSION: records Ledger.cs in every mode into tests/recordings/VERSION, with what the
// reports say of each. Run it once, when a format version is first released.
import fs from 'node:fs';
import path from 'node:path';
import { startTarget } from '../harness/attaching.js';
import { clrlensPath, report, root, succeed } from '../harness/index.js';
import { digest, KINDS } from './kinds.js';

const here = path.join(root, 'tests/recordings');
const folder = path.join(here, process.argv[2]);
fs.mkdirSync(folder);

// A recording holds paths, so everything runs from where they say nothing of this machine.
const home = '/tmp/ledger';
fs.mkdirSync(home);
for (const name of ['clrlens', 'libclrlens.so'])
  fs.copyFileSync(path.join(path.dirname(clrlensPath), name), path.join(home, name));
const clrlens = (...args) => succeed([`${home}/clrlens`, ...args]);
const command = ['dotnet', `${home}/ledger.dll`];
await succeed([
  path.join(root, 'scripts/compile-csharp.sh'),
  command[1],
  path.join(here, 'Ledger.cs'),
  `-pathmap:${root}=/src`,
  '-embed',
]);

async function takeSnapshot(file) {
  const target = await startTarget({ command: [...command, 'wait'] });
  await clrlens('snapshot', target.pid, '-o', file);
  await target.finish();
}

for (const [name, { flags, views }] of Object.entries(KINDS)) {
  const file = path.join(folder, `${name}.clrlens`);
  await (flags ? clrlens('run', '-o', file, ...flags, '--', ...command) : takeSnapshot(file));
  const lines = [];
  for (const view of views) {
    const [which, ...options] = view.split(' ');
    lines.push(JSON.stringify({ view, ...digest(await report(which, file, ...options)) }));
  }
  fs.writeFileSync(path.join(folder, `${name}.jsonl`), `${lines.join('\n')}\n`);
}
fs.rmSync(home, { recursive: true });
