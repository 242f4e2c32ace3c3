// Each mode of both Windows agents: on each runtime, and held to the interfaces of .NET Framework.
import test from 'node:test';
import { MODES, assertModeWorks } from '../harness/wine-ledger.js';
import { ARCHES } from '../harness/wine.js';

const AS_FRAMEWORK = { CLRLENS_API: '4.0', DOTNET_TieredCompilation: '0' };
const SETTINGS = {
  '.NET 10 with W^X': { major: 10, env: { DOTNET_EnableWriteXorExecute: '1' } },
  '.NET 9': { major: 9 },
  '.NET 8': { major: 8 },
  'the 4.0 interfaces of .NET 9': { major: 9, env: AS_FRAMEWORK },
  'the 4.0 interfaces of .NET 8': { major: 8, env: AS_FRAMEWORK },
};
const MODES_THAT_THROW = ['timeline', 'trace'];

for (const [name, settings] of Object.entries(SETTINGS)) {
  for (const arch of ARCHES) {
    for (const mode of MODES) {
      const title = `${arch}, ${name}: ${mode}`;
      if (arch === 'x64' && settings.major === 8 && MODES_THAT_THROW.includes(mode))
        console.log(`not under Wine, since any exception overflows the stack there: ${title}`);
      else test(title, () => assertModeWorks(arch, mode, settings));
    }
  }
}
