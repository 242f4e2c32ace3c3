// Judges whether what the agent holds is flat.
//
// The runtime grows too, so each reading is taken less that of a service which had the same
// requests and no agent. The first half of the run is left to warming up. Over the second, growth
// is the median slope between all pairs of readings (Theil and Sen's), which a few odd ones do not
// move, times the length of that half.
import { median } from '../../bench/harness/statistics.js';

const MB = 1e6;

export const QUANTITIES = {
  malloc: { title: 'In use from malloc, MB', unit: MB, limit: 1 },
  resident: { title: 'Resident outside the managed heap, MB', unit: MB, limit: 4 },
  mappings: { title: 'Mappings', unit: 1, limit: 50 },
  descriptors: { title: 'Descriptors', unit: 1, limit: 4 },
  threads: { title: 'Threads', unit: 1, limit: 4 },
};

/** Takes `[{time, value}]`, in order. Gives the `level` and the `growth` of the second half. */
export function secondHalf(readings) {
  const half = readings.slice(Math.floor(readings.length / 2));
  const slopes = half.flatMap((a, i) =>
    half.slice(i + 1).map((b) => (b.value - a.value) / (b.time - a.time)),
  );
  return {
    level: median(half.map(({ value }) => value)),
    growth: slopes.length ? median(slopes) * (half.at(-1).time - half[0].time) : NaN,
  };
}
