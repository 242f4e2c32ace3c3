// The profilers that benchmarks compare: how to run a command under each, and read its stacks back.
import fs from 'node:fs';
import path from 'node:path';
import {
  nugetTool,
  recordingCommand,
  scratch,
  stacks,
  succeed,
} from '../../tests/harness/index.js';

export const DOTNET_TRACE_VERSION = '10.0.750501';

/** A tool is a function from a command to `{command, readStacks}`. This one leaves it alone. */
export const noTool = (command) => ({ command });

export const clrlensTool = (flags) => (profiled) => {
  const { command, file } = recordingCommand(profiled, flags);
  return { command, readStacks: () => stacks(file) };
};

/** dotnet-trace with its sampler alone, which costs less than its default set of events. */
export async function dotnetTraceTool() {
  const tool = await nugetTool('dotnet-trace', DOTNET_TRACE_VERSION);
  const flags = ['--profile', 'dotnet-sampled-thread-time', '--show-child-io'];
  // Traces are large, so each run replaces the last.
  const trace = path.join(scratch(), 'run.nettrace');
  async function readStacks() {
    await succeed([tool, 'convert', trace, '--format', 'speedscope']);
    return speedscopeStacks(
      JSON.parse(fs.readFileSync(trace.replace(/nettrace$/, 'speedscope.json'))),
    );
  }
  return (profiled) => ({
    command: [tool, 'collect', '-o', trace, ...flags, '--', ...profiled],
    readStacks,
  });
}

function speedscopeStacks({ shared, profiles }) {
  const list = [];
  for (const { events } of profiles) {
    const open = [];
    events.forEach(({ type, frame, at }, i) => {
      const weight = i ? at - events[i - 1].at : 0;
      // The converter ends each stack with a frame that only says whether it was in managed code.
      if (weight > 0)
        list.push({
          frames: open.filter((name) => !/^(CPU|UNMANAGED_CODE)_TIME$/.test(name)),
          weight,
        });
      if (type === 'O') open.push(shared.frames[frame].name);
      else open.pop();
    });
  }
  return list;
}
