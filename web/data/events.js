// Lock waits and exceptions, grouped as `clrlens report locks` and `exceptions` group them, and the
// findings that rest on them.

import { counted, formatTime } from './format.js';
import { measureNamed } from './measures.js';
import { isType } from './recording.js';
import { eventsInScope, gather } from './selection.js';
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

/**
 * How often the subject of a finding happened under a filter, and that in words.
 * @param {Recording} recording @param {import('./recording.js').Finding} finding
 * @param {import('./selection.js').Filter} filter
 */
function evidenceOf(recording, { kind, method }, filter) {
  /** @param {number} count @param {string} noun @param {number} time */
  const timed = (count, noun, time) => ({
    count,
    text: `${counted(count, noun)} took ${formatTime(time)}`,
  });
  if (kind === 'gc') {
    const collections = eventsInScope(filter, recording.collections);
    const paused = collections.reduce((all, { pause }) => all + pause, 0);
    return timed(collections.length, 'collection', paused);
  }
  const key = { lock: 'locks', 'blocked-pool': 'blocked' }[kind] ?? 'exceptions';
  const sites = sitesOf(recording, measureNamed(key), filter);
  if (key === 'exceptions') {
    const count = sites.reduce((all, site) => all + site.count, 0);
    return { count, text: counted(count, 'exception') };
  }
  const site = sites.find((each) => each.method === method);
  return timed(site?.count ?? 0, 'wait', site?.amount ?? 0);
}

/**
 * The recording's findings that have evidence under a filter. In a range they show that evidence.
 * @param {Recording} recording @param {import('./selection.js').Filter} filter
 */
export function findingsInScope(recording, filter) {
  return recording.findings.flatMap((finding) => {
    const { count, text } = evidenceOf(recording, finding, filter);
    if (count === 0) return [];
    return filter.to === Infinity ? finding : { ...finding, evidence: `In this range: ${text}.` };
  });
}
