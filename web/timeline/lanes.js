// The rows of the timeline: what each paints, and what it says about a moment.

import { formatBytes, formatCount, formatTime } from '../data/format.js';
import { Kind, threadTitle } from '../data/recording.js';

import { addPoint, addSpan, makeLayer, peakOf, timeAt } from './bins.js';

/** @import { Collection, Recording } from '../data/recording.js' */
/** @import { Filter } from '../data/selection.js' */
/** @import { Axis, Layer } from './bins.js' */

/**
 * @typedef {{title: string, colour: string, figures: [string, string][], stack?: number, symbol?: number}} Moment
 *
 * @typedef {object} Lane
 * @property {string} title
 * @property {string} note
 * @property {number} height
 * @property {string} [scope] What a click on its title filters by.
 * @property {(axis: Axis) => {layers: Layer[], full: number, least?: number}} chart
 * @property {(from: number, to: number) => Moment | null} describe What happened under the pointer.
 */

const HEIGHT = 24;
/** An event too short for a pixel is still drawn this tall. */
const LEAST = 0.45;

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

/** The samples that pass `test`, by row. @param {Recording} recording @param {(row: number) => boolean} test */
function samplesWhere({ samples }, test) {
  const rows = [];
  for (let row = 0; row < samples.time.length; row++) if (test(row)) rows.push(row);
  return rows;
}

/** @param {Recording} recording @param {number} row @param {string} title @param {string} colour @returns {Moment} */
function momentOf(recording, row, title, colour) {
  const { kind, weight, count, holder, thread, stack } = recording.samples;
  /** @type {[string, string][]} */
  const figures = [['Thread', threadTitle(recording, thread[row])]];
  if (kind[row] === Kind.EXCEPTION) figures.push(['Thrown', formatCount(count[row])]);
  else if (kind[row] === Kind.ALLOCATION) figures.push(['Stands for', formatBytes(weight[row])]);
  else figures.push(['For', formatTime(weight[row])]);
  if (holder[row]) figures.push(['Held by', threadTitle(recording, holder[row])]);
  return { title, colour, figures, stack: stack[row] };
}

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

/** The busiest first. @param {Recording} recording @param {Uint8Array} shown @returns {Lane[]} */
export function threadLanes(recording, shown) {
  const { thread, kind, weight } = recording.samples;
  const lanes = recording.threads.map((_, index) => ({
    thread: index,
    cpu: 0,
    rows: /** @type {number[]} */ ([]),
    holds: /** @type {number[]} */ ([]),
  }));
  recording.holds.thread.forEach((held, row) => lanes[held].holds.push(row));
  for (let row = 0; row < thread.length; row++) {
    if (stateOfKind[kind[row]] < 0 || !shown[thread[row]]) continue;
    lanes[thread[row]].rows.push(row);
    if (kind[row] === Kind.RUNNING) lanes[thread[row]].cpu += weight[row];
  }
  return lanes
    .filter(({ rows }) => rows.length > 0)
    .sort((a, b) => b.cpu - a.cpu)
    .map((lane) => threadLane(recording, lane));
}

/**
 * @template Event
 * @param {{title: string, colour: string, note: string, events: Event[]}} lane
 * @param {(event: Event) => [number, number]} spanOf
 * @param {(event: Event) => Moment} momentFor
 * @returns {Lane[]} none without events
 */
function spanLane({ title, colour, note, events }, spanOf, momentFor) {
  if (events.length === 0) return [];
  /** @type {Lane['chart']} */
  const chart = (axis) => {
    const layer = makeLayer(axis, colour);
    for (const event of events) addSpan(axis, layer.bins, ...spanOf(event));
    return { layers: [layer], full: Math.max(1, peakOf([layer])), least: LEAST };
  };
  /** @type {Lane['describe']} */
  const describe = (from, to) => {
    const event = events.find(
      (candidate) => spanOf(candidate)[0] <= to && spanOf(candidate)[1] >= from,
    );
    return event === undefined ? null : momentFor(event);
  };
  return [{ title, note, height: HEIGHT, chart, describe }];
}

/**
 * @param {Recording} recording @param {Uint8Array} threads
 * @param {{kind: number, title: string, colour: string, column: 'count' | 'weight',
 *     format: import('../data/format.js').Format}} what
 * @returns {Lane[]} none without samples
 */
function pointLane(recording, threads, { kind, title, colour, column, format }) {
  const { samples } = recording;
  const rows = samplesWhere(
    recording,
    (row) => samples.kind[row] === kind && threads[samples.thread[row]] === 1,
  );
  if (rows.length === 0) return [];
  /** @type {Lane['chart']} */
  const chart = (axis) => {
    const layer = makeLayer(axis, colour);
    for (const row of rows) addPoint(axis, layer.bins, samples.time[row], samples[column][row]);
    return { layers: [layer], full: peakOf([layer]), least: column === 'count' ? LEAST : 0.05 };
  };
  /** @type {Lane['describe']} */
  const describe = (from, to) => {
    const row = rows.find(
      (candidate) => samples.time[candidate] >= from && samples.time[candidate] <= to,
    );
    return row === undefined ? null : momentOf(recording, row, title, colour);
  };
  const note = format(rows.reduce((sum, row) => sum + samples[column][row], 0));
  return [{ title, note, height: HEIGHT, chart, describe }];
}

/** @param {Collection} collection @returns {Moment} */
function describeCollection({ generation, reason, pause, heap }) {
  /** @type {[string, string][]} */
  const figures = [
    ['Pause', formatTime(pause)],
    ['Reason', reason],
    ['Heap after', formatBytes(heap)],
  ];
  return { title: `Collection of generation ${generation}`, colour: 'gc', figures };
}

/**
 * The heap's size after each collection, with straight lines between.
 * @param {Collection[]} collections of one process, in order @param {number} height
 * @returns {Lane}
 */
function heapLane(collections, height) {
  const peak = collections.reduce((most, { heap }) => Math.max(most, heap), 0);
  return {
    title: 'Heap size',
    note: `≤ ${formatBytes(peak)}`,
    height,
    chart(axis) {
      const layer = makeLayer(axis, 'heap');
      for (let bin = 0, next = 0; bin < axis.width; bin++) {
        const time = timeAt(axis, bin + 1);
        while (next < collections.length && collections[next].start <= time) next++;
        if (next === 0) continue;
        const [last, coming] = [collections[next - 1], collections[next]];
        const slope = coming ? (coming.heap - last.heap) / (coming.start - last.start) : 0;
        layer.bins[bin] = last.heap + slope * (time - last.start);
      }
      return { layers: [layer], full: peak };
    },
    describe: (_, to) =>
      describeCollection(collections.filter(({ start }) => start <= to).pop() ?? collections[0]),
  };
}

/** @param {Recording} recording @param {Filter} filter @param {number} heapHeight @returns {Lane[]} */
export function memoryLanes(recording, filter, heapHeight) {
  const events = recording.collections.filter(({ process }) => filter.processes[process]);
  const byProcess = recording.processes.map((_, index) =>
    events.filter(({ process, heap }) => process === index && heap > 0),
  );
  return [
    ...byProcess.filter((own) => own.length > 0).map((own) => heapLane(own, heapHeight)),
    ...spanLane(
      { title: 'Collections', colour: 'gc', note: formatCount(events.length), events },
      ({ start, pause }) => [start, start + Math.max(1, pause)],
      describeCollection,
    ),
    ...pointLane(recording, filter.threads, {
      kind: Kind.ALLOCATION,
      title: 'Allocations',
      colour: 'type',
      column: 'weight',
      format: formatBytes,
    }),
  ];
}

/** @param {Recording} recording @param {Filter} filter @returns {Lane[]} */
export function eventLanes(recording, filter) {
  const { kind, thread, time, weight, count } = recording.samples;
  const compilations = recording.compilations.filter(({ process }) => filter.processes[process]);
  const waits = samplesWhere(
    recording,
    (row) => kind[row] === Kind.LOCK_WAIT && filter.threads[thread[row]] === 1,
  );
  return [
    ...spanLane(
      {
        title: 'Compilations',
        colour: 'jit',
        note: formatCount(compilations.length),
        events: compilations,
      },
      (compilation) => [compilation.start, compilation.start + compilation.time],
      ({ symbol, tier, time: took }) => ({
        title: 'Compilation',
        colour: 'jit',
        symbol,
        figures: [
          ['Tier', tier],
          ['For', formatTime(took)],
        ],
      }),
    ),
    ...spanLane(
      {
        title: 'Lock waits',
        colour: 'lock',
        note: formatCount(waits.reduce((sum, row) => sum + count[row], 0)),
        events: waits,
      },
      (row) => [time[row] - weight[row], time[row]],
      (row) => momentOf(recording, row, 'Lock wait', 'lock'),
    ),
    ...pointLane(recording, filter.threads, {
      kind: Kind.EXCEPTION,
      title: 'Exceptions',
      colour: 'exception',
      column: 'count',
      format: formatCount,
    }),
  ];
}
