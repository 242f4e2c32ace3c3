// .NET 8, put together from NuGet's runtime pack, for what the installed runtime does differently.
import fs from 'node:fs';
import path from 'node:path';
import { succeed } from './commands.js';
import { nugetPackage } from './nuget.js';
import { root, scratch } from './paths.js';
import { sdk } from './programs.js';

const VERSION = '8.0.22';
const FRAMEWORK = 'Microsoft.NETCore.App';

const filesIn = (dir, ending) =>
  fs
    .readdirSync(dir)
    .filter((file) => file.endsWith(ending))
    .map((file) => path.join(dir, file));

/** Compiles tests/programs/NAME/*.cs for .NET 8, and returns the command that runs it there. */
export async function programOnDotnet8(name, ...args) {
  const pack = await nugetPackage(`${FRAMEWORK}.Runtime.linux-x64`, VERSION);
  const native = path.join(pack, 'runtimes/linux-x64/native');
  const libraries = path.join(pack, 'runtimes/linux-x64/lib/net8.0');

  const dir = scratch();
  for (const part of [native, libraries]) {
    fs.cpSync(part, path.join(dir, 'shared', FRAMEWORK, VERSION), { recursive: true });
  }
  const resolver = 'libhostfxr.so';
  fs.cpSync(path.join(native, resolver), path.join(dir, 'host/fxr', VERSION, resolver));
  fs.cpSync(path.join(sdk().dotnetRoot, 'dotnet'), path.join(dir, 'dotnet'));

  const output = path.join(dir, `${name}.dll`);
  await succeed([
    ...['dotnet', sdk().compiler, '-nologo', '-noconfig', '-optimize', '-debug:portable'],
    `-out:${output}`,
    ...filesIn(libraries, '.dll').map((file) => `-reference:${file}`),
    ...filesIn(path.join(root, 'tests/programs', name), '.cs'),
    path.join(root, 'tests/programs/shared/GlobalUsings.cs'),
  ]);
  fs.writeFileSync(
    path.join(dir, `${name}.runtimeconfig.json`),
    JSON.stringify({ runtimeOptions: { framework: { name: FRAMEWORK, version: VERSION } } }),
  );
  return [path.join(dir, 'dotnet'), output, ...args];
}
