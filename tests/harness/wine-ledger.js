// The checks of tests/framework/ledger.js, for each mode, on .NET for Windows under Wine.
import assert from 'node:assert/strict';
import { checks, ledger } from '../framework/ledger.js';
import { runtime } from './programs.js';
import { report } from './recordings.js';
import { VERSIONS } from './runtimes.js';
import { dotnetOnWindows } from './wine-dotnet.js';
import { recordOnWindows, windowsPath } from './wine.js';

export const MODES = Object.keys(checks);
const WORD = { x64: 8, x86: 4 };

// Under Wine a thread's processor time moves in steps of 10 ms, so shares need a longer run.
const lengthened = (scenario) => (scenario === 'work' ? Array(6).fill(scenario) : scenario);

/** The Windows command that runs these scenarios of ledger.cs. */
export async function ledgerOnWindows(arch, scenarios, major = runtime().major) {
  const host = [await dotnetOnWindows(arch, major), '--fx-version', VERSIONS[major]];
  return [...host, windowsPath(await ledger()), ...scenarios.flatMap(lengthened)];
}

/** Records ledger.cs in a mode and checks the answers. Returns the recording. */
export async function assertModeWorks(arch, mode, { env, major } = {}) {
  const record = async (flags, scenarios) => {
    const command = ledgerOnWindows(arch, scenarios, major);
    const recording = await recordOnWindows(command, ['--mode', ...flags.split(' ')], { env });
    return { ...recording, stdout: recording.stdout.replaceAll('\r', '') };
  };
  const recording = await checks[mode](record, WORD[arch]);
  const { meta } = await report('threads', recording.file);
  assert.deepEqual([meta.complete, meta.lost], [true, 0]);
  return recording;
}
