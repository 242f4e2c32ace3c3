// Someone who installs clrlens: not root, with an empty home outside the checkout.
import fs from 'node:fs';
import path from 'node:path';
import { run, start, succeed } from './commands.js';
import { scratch } from './paths.js';
import { assembly, sdk } from './programs.js';

const NOBODY = 65534;
const isRoot = process.getuid() === 0;
const asUser = isRoot
  ? ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups']
  : [];

/** The SDK may be in the checkout, where another user cannot reach it. */
async function reachableSdk(home) {
  const { dotnetRoot } = sdk();
  if ((await run([...asUser, 'test', '-x', `${dotnetRoot}/dotnet`])).status === 0)
    return dotnetRoot;
  fs.cpSync(dotnetRoot, path.join(home, 'dotnet'), { recursive: true });
  return path.join(home, 'dotnet');
}

/**
 * The user `nobody` when the tests run as root, and otherwise whoever runs them. The result has
 * `home`; `give(file...)` and `giveProgram(name)`, which copy there; `shell(script, env)`, which
 * must succeed; and `start(script, env)`.
 */
export async function newUser() {
  const outer = scratch();
  const home = path.join(outer, 'zoë b');
  fs.chmodSync(outer, 0o755);
  fs.mkdirSync(home);
  const own = (file) => isRoot && fs.chownSync(file, NOBODY, NOBODY);
  own(home);
  const dotnetRoot = await reachableSdk(home);
  const usual = {
    HOME: home,
    DOTNET_ROOT: dotnetRoot,
    PATH: [
      `${home}/.local/bin`,
      `${home}/.dotnet/tools`,
      dotnetRoot,
      path.dirname(process.execPath),
      '/usr/bin',
      '/bin',
    ].join(':'),
    MAKEFLAGS: undefined,
  };
  const give = (...files) => {
    for (const file of files) {
      fs.copyFileSync(file, path.join(home, path.basename(file)));
      own(path.join(home, path.basename(file)));
    }
  };
  const inShell = (runner, script, env) =>
    runner([...asUser, 'bash', '-euo', 'pipefail', '-c', script], {
      cwd: home,
      env: { ...usual, ...env },
      timeout: 550_000,
    });
  return {
    home,
    give,
    async giveProgram(name) {
      const stem = (await assembly(name)).slice(0, -'.dll'.length);
      give(...['dll', 'pdb', 'runtimeconfig.json'].map((ending) => `${stem}.${ending}`));
    },
    shell: (script, env) => inShell(succeed, script, env),
    start: (script, env) => inShell(start, script, env),
  };
}
