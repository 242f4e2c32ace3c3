// What the views of stacks can add up. A recording offers the measures that it has samples for.

import { formatBytes, formatCount, formatTime } from './format.js';
import { Kind, kindSet } from './recording.js';

/**
 * @typedef {object} Measure
 * @property {string} key
 * @property {string} title
 * @property {number} kinds The kinds of sample that it adds up.
 * @property {number} [needs] It is offered when there is a sample of these kinds; by default `kinds`.
 * @property {import('./format.js').Format} format
 * @property {'weight' | 'count'} column
 * @property {string} [counts] The title of the samples' counts, where they mean something.
 * @property {boolean} [waits] Whether it holds time in which threads did not run.
 * @property {string} leaders The title of its heaviest methods.
 */

const OFF_CPU = kindSet(Kind.READY, Kind.WAITING);
export const STATES = OFF_CPU | kindSet(Kind.RUNNING);
/** The kinds of sample that measure a span of time, which ends at the sample's own. */
export const SPANS = STATES | kindSet(Kind.LOCK_WAIT, Kind.TASK_WAIT, Kind.HANDLE_WAIT);

/** @type {Pick<Measure, 'format' | 'column'>} */
const TIME = { format: formatTime, column: 'weight' };

/** @type {Measure[]} */
const MEASURES = [
  {
    key: 'calls',
    title: 'Time in calls',
    kinds: kindSet(Kind.CALLS),
    ...TIME,
    counts: 'Calls',
    leaders: 'Hottest methods',
  },
  {
    key: 'wall',
    title: 'Wall time',
    kinds: STATES,
    needs: OFF_CPU,
    ...TIME,
    waits: true,
    leaders: 'Where threads spent their time',
  },
  {
    key: 'cpu',
    title: 'CPU time',
    kinds: kindSet(Kind.RUNNING),
    ...TIME,
    leaders: 'Hottest methods',
  },
  {
    key: 'waiting',
    title: 'Waiting time',
    kinds: OFF_CPU,
    ...TIME,
    waits: true,
    leaders: 'Longest waits',
  },
  {
    key: 'allocations',
    title: 'Allocated bytes',
    kinds: kindSet(Kind.ALLOCATION),
    format: formatBytes,
    column: 'weight',
    counts: 'Objects',
    leaders: 'Methods that allocate most',
  },
  {
    key: 'locks',
    title: 'Lock waits',
    kinds: kindSet(Kind.LOCK_WAIT),
    ...TIME,
    counts: 'Waits',
    waits: true,
    leaders: 'Longest lock waits',
  },
  {
    key: 'blocked',
    title: 'Blocked on tasks',
    kinds: kindSet(Kind.TASK_WAIT),
    ...TIME,
    counts: 'Waits',
    waits: true,
    leaders: 'Longest blocked',
  },
  {
    key: 'handles',
    title: 'Blocked on wait handles',
    kinds: kindSet(Kind.HANDLE_WAIT),
    ...TIME,
    counts: 'Waits',
    waits: true,
    leaders: 'Longest blocked',
  },
  {
    key: 'exceptions',
    title: 'Exceptions',
    kinds: kindSet(Kind.EXCEPTION),
    format: formatCount,
    column: 'count',
    leaders: 'Methods that throw most',
  },
];

/** @param {number} kinds those in the recording */
export const measuresFor = (kinds) =>
  MEASURES.filter((measure) => kinds & (measure.needs ?? measure.kinds));

/** @param {string} key */
export const measureNamed = (key) => MEASURES.find((measure) => measure.key === key) ?? MEASURES[0];
