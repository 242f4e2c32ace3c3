// Time cut into one bin per pixel, so that painting costs the same for any number of samples.

/** @typedef {{from: number, to: number, width: number}} Axis */

/** @typedef {{colour: string, bins: Float32Array}} Layer One colour of a stacked chart. */

/** @param {Axis} axis @param {number} time */
export const xOf = ({ from, to, width }, time) => ((time - from) / (to - from)) * width;

/** @param {Axis} axis @param {number} x */
export const timeAt = ({ from, to, width }, x) => from + (x / width) * (to - from);

/** @param {Axis} axis @param {string} colour @returns {Layer} */
export const makeLayer = ({ width }, colour) => ({ colour, bins: new Float32Array(width) });

/**
 * Adds to each bin the part of it that the span covers.
 * @param {Axis} axis @param {Float32Array} bins @param {number} start @param {number} end
 */
export function addSpan(axis, bins, start, end) {
  const left = Math.max(0, xOf(axis, start));
  const right = Math.min(bins.length, xOf(axis, end));
  if (right <= left) return;
  for (let bin = Math.floor(left); bin < right; bin++)
    bins[bin] += Math.min(right, bin + 1) - Math.max(left, bin);
}

/** @param {Axis} axis @param {Float32Array} bins @param {number} time @param {number} amount */
export function addPoint(axis, bins, time, amount) {
  const bin = Math.floor(xOf(axis, time));
  if (bin >= 0 && bin < bins.length) bins[bin] += amount;
}

/**
 * The height of the tallest stack of bins, after passing over the `outliers` tallest.
 * @param {Layer[]} layers @param {number} [outliers]
 */
export function peakOf(layers, outliers = 0) {
  const sums = layers[0].bins
    .map((_, bin) => layers.reduce((sum, { bins }) => sum + bins[bin], 0))
    .sort();
  return sums.at(-1 - outliers) || sums.at(-1) || 0;
}

/** Round moments about `spacing` pixels apart. @param {Axis} axis @param {number} spacing */
export function ticksOf({ from, to, width }, spacing) {
  const least = Math.max(1, ((to - from) * spacing) / Math.max(1, width));
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const times = [];
  for (let tick = Math.ceil(from / step); tick * step < to; tick++) times.push(tick * step);
  return { step, times };
}
