// Fetches tools and packages from NuGet into build/nuget, once.
import fs from 'node:fs';
import path from 'node:path';
import { succeed } from './commands.js';
import { root, scratch } from './paths.js';
import { sdk } from './programs.js';

const store = path.join(root, 'build/nuget');

function runLocked(command) {
  fs.mkdirSync(store, { recursive: true });
  return succeed(['flock', path.join(store, 'lock'), ...command], { timeout: 600_000 });
}

/** Installs a .NET tool and returns the path of its executable. */
export async function nugetTool(name, version, executable = name) {
  const dir = path.join(store, 'tools', `${name}-${version}`);
  const file = path.join(dir, executable);
  if (!fs.existsSync(file)) {
    // Unlike `install`, `update` succeeds when another test file got there first.
    await runLocked(['dotnet', 'tool', 'update', name, '--version', version, '--tool-path', dir]);
  }
  return file;
}

/** Downloads one package, without its dependencies, and returns the directory it is unpacked in. */
export async function nugetPackage(name, version) {
  const packages = path.join(store, 'packages');
  const dir = path.join(packages, name.toLowerCase(), version);
  // NuGet writes this file last.
  if (fs.existsSync(path.join(dir, '.nupkg.metadata'))) return dir;
  const project = path.join(scratch(), 'download.csproj');
  fs.writeFileSync(
    project,
    `<Project Sdk="Microsoft.NET.Sdk">
       <PropertyGroup><TargetFramework>${sdk().targetFramework}</TargetFramework></PropertyGroup>
       <ItemGroup><PackageDownload Include="${name}" Version="[${version}]" /></ItemGroup>
     </Project>`,
  );
  const flags = ['--packages', packages, '--disable-build-servers', '-p:NuGetAudit=false'];
  await runLocked(['dotnet', 'restore', project, ...flags]);
  return dir;
}
