// Lock waits and exceptions, grouped as `clrlens report locks` and `exceptions` group them.

import { isType } from './recording.js';
import { gather } from './selection.js';
import { NONE } from './symbols.js';

/** @import { Recording } from './recording.js' */

/** @typedef {{method: number, type: number, amount: number, count: number}} Site */

/**
 * Groups waits by the waiter, and exceptions by their type and thrower.
 * @param {Recording} recording
 * @param {import('./measures.js').Measure} measure
 * @param {import('./selection.js').Filter} filter
 * @returns {Site[]}
 */
export function sitesOf(recording, measure, filter) {
  const { forest, symbols, waiterOfStack } = recording;
  const { own, counts } = gather(recording, measure, { ...filter, async: false });
  /** @type {Map<string, Site>} */
  const sites = new Map();
  own.forEach((amount, stack) => {
    if (amount === 0) return;
    const type = stack !== 0 && isType(symbols, forest.symbol[stack]) ? forest.symbol[stack] : NONE;
    const method =
      type === NONE
        ? waiterOfStack[stack] || forest.symbol[stack]
        : forest.symbol[forest.parent[stack]];
    const site = sites.get(`${method}:${type}`) ?? { method, type, amount: 0, count: 0 };
    site.amount += amount;
    site.count += counts?.[stack] ?? amount;
    sites.set(`${method}:${type}`, site);
  });
  return [...sites.values()];
}
