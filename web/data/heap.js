// A heap snapshot, which src/page/heap.c has already summed up by type.

import { makeForest, weigh } from './forest.js';
import { printable } from './symbols.js';
import { rowsOf } from './tables.js';

/**
 * @typedef {{symbol: number, count: number, bytes: number, retained: number}} HeapType
 * @typedef {{symbol: number, count: number, retained: number, steps: string[]}} HeapPath
 * @typedef {{parent: Float64Array, symbol: Uint32Array, bytes: Float64Array, count: Float64Array}} Retention
 */

/** @param {import('./tables.js').Tables} tables @returns {HeapPath[]} */
function readPaths(tables) {
  const steps = /** @type {string[]} */ (tables.heap_steps.text).map(printable);
  /** @type {(Omit<HeapPath, 'steps'> & {length: number})[]} */
  const paths = rowsOf(tables.heap_paths);
  let next = 0;
  return paths.map((path) => ({ ...path, steps: steps.slice(next, (next += path.length)) }));
}

/** @param {import('./tables.js').Tables} tables @returns null without a snapshot */
export function readHeap(tables) {
  if (!tables.heap_types) return null;
  const { parent, symbol, bytes, count } = /** @type {Retention} */ (tables.retention);
  const forest = makeForest(new Uint32Array(parent), symbol, tables.symbols.name.length);
  /** @type {HeapType[]} */
  const types = rowsOf(tables.heap_types);
  return {
    types,
    bytes: types.reduce((sum, type) => sum + type.bytes, 0),
    count: types.reduce((sum, type) => sum + type.count, 0),
    paths: readPaths(tables),
    /** The dominator tree, with objects of one type under one parent merged. */
    retention: { forest, weights: weigh(forest, bytes), other: weigh(forest, count) },
  };
}

/** @typedef {NonNullable<ReturnType<typeof readHeap>>} Heap */
