// How long `clrlens attach` takes from its own start until the agent records, which is when it
// prints so. The target is an ASP.NET Core service. "First" includes loading the agent.
import { startAttach } from '../tests/harness/attaching.js';
import {
  estimate,
  formatEstimate,
  printHeading,
  printTable,
  serverCommand,
  startServer,
  verdict,
} from './harness/index.js';

const MODES = ['cpu', 'wall', 'timeline', 'memory'];
const rounds = Number(process.env.ROUNDS ?? 3);

async function timeToRecord(pid, mode) {
  const began = performance.now();
  const attach = await startAttach(pid, '--mode', mode);
  const milliseconds = performance.now() - began;
  await attach.finish();
  return milliseconds;
}

const rows = [];
for (const mode of MODES) {
  const [first, later] = [[], []];
  for (let round = 0; round < rounds; round++) {
    const server = await startServer(await serverCommand());
    first.push(await timeToRecord(server.pid, mode));
    for (let i = 0; i < 2; i++) later.push(await timeToRecord(server.pid, mode));
    await server.stop();
  }
  const shown = [first, later].map((times) => formatEstimate(estimate(times), ' ms', 0));
  rows.push([`\`${mode}\``, ...shown, verdict(Math.max(...first, ...later), 500)]);
}
printHeading(
  'Time until an attach records',
  'To an ASP.NET Core service, from the start of the command.',
);
printTable(['Mode', 'First attach', 'Later ones', 'All under 500 ms'], rows);
