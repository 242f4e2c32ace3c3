// The lanes of threads.

import { formatTime } from '../data/format.js';
import { Kind, kindSet, threadTitle } from '../data/recording.js';
import { addSpan, makeLayer } from './bins.js';
import { HEIGHT, momentOf, samplesOf } from './lanes.js';

/** @import { Recording } from '../data/recording.js' */
/** @import { Filter } from '../data/selection.js' */
/** @import { Layer } from './bins.js' */
/** @import { Lane } from './lanes.js' */

/** A thread's states from the foot of its lane up. Waits with a known cause cover plain waiting. */
export const STATES = [
  { key: 'running', title: 'Running', kinds: [Kind.RUNNING] },
  { key: 'gc', title: 'Held by GC', kinds: [] },
  { key: 'lock', title: 'Lock wait', kinds: [Kind.LOCK_WAIT] },
  { key: 'blocked', title: 'Task wait', kinds: [Kind.TASK_WAIT] },
  { key: 'ready', title: 'Ready', kinds: [Kind.READY] },
  { key: 'waiting', title: 'Waiting', kinds: [Kind.WAITING] },
];
const HELD = 1;
const stateOfKind = Object.values(Kind).map((kind) =>
  STATES.findIndex(({ kinds }) => kinds.includes(kind)),
);

/**
 * @param {Recording} recording
 * @param {{thread: number, cpu: number, rows: number[], holds: number[]}} lane its samples and holds, by row
 * @returns {Lane}
 */
function threadLane(recording, { thread, cpu, rows, holds }) {
  const { time, weight, kind } = recording.samples;
  const { start, length } = recording.holds;
  return {
    title: threadTitle(recording, thread),
    note: cpu ? formatTime(cpu) : '',
    height: HEIGHT,
    scope: `t${thread}`,
    chart(axis) {
      const layers = STATES.map(({ key }) => makeLayer(axis, key));
      const add = (/** @type {number} */ row) =>
        addSpan(axis, layers[stateOfKind[kind[row]]].bins, time[row] - weight[row], time[row]);
      rows.forEach(add);
      for (const row of holds)
        addSpan(axis, layers[HELD].bins, start[row], start[row] + length[row]);
      coverWaiting(layers);
      return { layers, full: 1 };
    },
    describe(from, to) {
      const covered = (/** @type {number} */ row) =>
        Math.min(time[row], to) - Math.max(time[row] - weight[row], from);
      const under = rows.filter((row) => covered(row) > 0);
      if (under.length === 0) return null;
      const row = under.reduce((a, b) => (stateOfKind[kind[b]] < stateOfKind[kind[a]] ? b : a));
      const held = holds.some((hold) => start[hold] <= from && start[hold] + length[hold] >= to);
      const { title, key } = STATES[held ? HELD : stateOfKind[kind[row]]];
      return momentOf(recording, row, title, key);
    },
  };
}

/** Takes the waits that have a cause out of plain waiting, which holds them too. @param {Layer[]} layers */
function coverWaiting(layers) {
  const waiting = layers[layers.length - 1].bins;
  for (const { bins } of layers.slice(HELD, -2))
    bins.forEach((share, bin) => (waiting[bin] -= share));
}

/** The busiest first. @param {Recording} recording @param {Filter} filter @returns {Lane[]} */
export function threadLanes(recording, filter) {
  const { thread, kind, time, weight } = recording.samples;
  const lanes = recording.threads.map((_, index) => ({
    thread: index,
    cpu: 0,
    rows: /** @type {number[]} */ ([]),
    holds: /** @type {number[]} */ ([]),
  }));
  recording.holds.thread.forEach((held, row) => lanes[held].holds.push(row));
  for (const row of samplesOf(
    recording,
    filter,
    kindSet(...STATES.flatMap(({ kinds }) => kinds)),
  )) {
    lanes[thread[row]].rows.push(row);
    if (kind[row] === Kind.RUNNING)
      lanes[thread[row]].cpu +=
        Math.min(time[row], filter.to) - Math.max(time[row] - weight[row], filter.from);
  }
  return lanes
    .filter(({ rows }) => rows.length > 0)
    .sort((a, b) => b.cpu - a.cpu)
    .map((lane) => threadLane(recording, lane));
}
