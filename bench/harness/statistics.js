// Medians with intervals that assume nothing about how the measurements are distributed.

const ascending = (values) => [...values].sort((a, b) => a - b);

export function median(values) {
  const sorted = ascending(values);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * The median as `{median, low, high, count}`, with its 95% interval from the sign test: each value
 * falls below the true median as a fair coin falls heads. Under six values it is only their range.
 */
export function estimate(values) {
  const sorted = ascending(values);
  const count = sorted.length;
  let dropped = 0;
  let chance = 0.5 ** count;
  for (let tail = chance; ; dropped++) {
    chance *= (count - dropped) / (dropped + 1);
    tail += chance;
    if (!(tail <= 0.025)) break;
  }
  return { median: median(sorted), low: sorted[dropped], high: sorted[count - 1 - dropped], count };
}

/** The estimate of `values[i] / baseline[i]`, pairing the measurements of each round. */
export const ratio = (values, baseline) => estimate(values.map((value, i) => value / baseline[i]));

/** The estimate of `values[i] - baseline[i]`. */
export const difference = (values, baseline) =>
  estimate(values.map((value, i) => value - baseline[i]));
