// What `--mode timeline` takes from a web service's throughput, beside dotnet-trace.
//
// One warmed process serves every round, and each tool attaches to it for the length of one load,
// so that all three run the very same compiled code. The load and the tools share its cores.
import fs from 'node:fs';
import path from 'node:path';
import { attachDuring, finishLoad, startLoad, startService } from '../tests/harness/service.js';
import {
  describeResult,
  DOTNET_TRACE_VERSION,
  estimate,
  eventually,
  formatEstimate,
  interleave,
  nugetTool,
  printHeading,
  printTable,
  ratio,
  scratch,
  start,
  verdict,
} from './harness/index.js';

const SECONDS = 2;
const ROUTES = { '/faulty': 'with the planted faults', '/order': 'healthy, two awaits a request' };

// Thread samples; collections, JIT, contention, exceptions, wait handles and sampled allocations;
// and the task events from which PerfView works out awaiters.
const LIKE_EVENTS = [
  'Microsoft-DotNETCore-SampleProfiler',
  'Microsoft-Windows-DotNETRuntime:0xC000000C019:5',
  'System.Threading.Tasks.TplEventSource:0x1C3:5',
];

const dotnetTrace = await nugetTool('dotnet-trace', DOTNET_TRACE_VERSION);
const directory = scratch();
const service = await startService({ timeout: 600_000 });
const serve = async (route, seconds = SECONDS) =>
  (await finishLoad(startLoad(service, route, seconds))).perSecond;

const serveTimeline = async (route) =>
  (await attachDuring(service.pid, ['--mode', 'timeline'], () => serve(route))).answer;

async function serveTraced(route, providers) {
  const file = path.join(directory, 'service.nettrace');
  fs.rmSync(file, { force: true });
  const flags = ['-p', service.pid, '-o', file, '--providers', providers.join(',')];
  const tracer = start([dotnetTrace, 'collect', ...flags]);
  await eventually('dotnet-trace to record', () => fs.existsSync(file) || !tracer.running);
  const perSecond = await serve(route);
  tracer.kill('SIGINT');
  const result = await tracer.wait();
  if (result.status !== 0) throw new Error(`failed: ${describeResult(result)}`);
  return perSecond;
}

/** The throughput lost, in percent. */
function cost(values, plain) {
  const kept = ratio(values, plain);
  const lost = (share) => 100 * (1 - share);
  return { median: lost(kept.median), low: lost(kept.high), high: lost(kept.low) };
}

const rows = [];
for (const [route, description] of Object.entries(ROUTES)) {
  await serve(route, 5);
  const results = await interleave(
    {
      plain: () => serve(route),
      clrlens: () => serveTimeline(route),
      traced: () => serveTraced(route, LIKE_EVENTS),
    },
    { rounds: 21, warmUp: false },
  );
  const ours = cost(results.clrlens, results.plain);
  const theirs = cost(results.traced, results.plain);
  rows.push([
    `\`${route}\`: ${description}`,
    Math.round(estimate(results.plain).median),
    formatEstimate(ours, '%'),
    formatEstimate(theirs, '%'),
    verdict(ours, 10),
    verdict(ours, theirs.median),
  ]);
}
service.closeInput();
await service.wait();

printHeading(
  'Timeline of a web service',
  `Throughput lost while attached, under wrk with 16 connections, in loads of ${SECONDS} s. ` +
    `dotnet-trace records \`${LIKE_EVENTS.join(',')}\`.`,
);
printTable(
  ['Route', 'Requests/s', 'clrlens', 'dotnet-trace', 'At most 10%', 'Less than dotnet-trace'],
  rows,
);
