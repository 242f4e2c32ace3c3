// Each mode of both Windows agents: on each runtime, and held to the interfaces of .NET Framework.
import test from 'node:test';
import { MODES, assertModeWorks } from '../harness/wine-ledger.js';
import { ARCHES } from '../harness/wine.js';

const SETTINGS = {
  '.NET 10 with W^X': { major: 10, env: { DOTNET_EnableWriteXorExecute: '1' } },
  '.NET 9': { major: 9 },
  '.NET 8': { major: 8 },
  'the 4.0 interfaces': { major: 8, env: { CLRLENS_API: '4.0', DOTNET_TieredCompilation: '0' } },
};

for (const [name, settings] of Object.entries(SETTINGS)) {
  for (const arch of ARCHES) {
    for (const mode of MODES)
      test(`${arch}, ${name}: ${mode}`, () => assertModeWorks(arch, mode, settings));
  }
}
