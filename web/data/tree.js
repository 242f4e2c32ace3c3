// Call trees by symbol, grown from a forest only where someone looks. A whole inverted tree can
// have millions of nodes, of which a screen shows a few thousand.

import { NONE } from './symbols.js';

/** @import { Forest, Weights } from './forest.js' */

/**
 * @typedef {object} Scales What the nodes of a tree add up.
 * @property {Forest} forest
 * @property {Weights} weights
 * @property {Weights | null} other A second figure: counts, or the other side of a comparison.
 */

export class Node {
  /** @param {Tree} tree @param {Node | null} parent @param {number} symbol */
  constructor(tree, parent, symbol) {
    this.tree = tree;
    this.parent = parent;
    this.symbol = symbol;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.total = 0;
    this.self = 0;
    this.otherTotal = 0;
    this.otherSelf = 0;
    /** @type {number[]} The stacks merged into this node. */
    this.stacks = [];
    /** @type {number[]} When climbing towards callers, the stack that each of `stacks` set out from. */
    this.origins = [];
    /** @type {Node[] | null} */
    this.grown = null;
  }

  /** The heaviest first. */
  get children() {
    return (this.grown ??= this.tree.grow(this));
  }

  /** The symbols from the root down to this node. */
  get path() {
    const path = [];
    for (let node = /** @type {Node} */ (this); node.parent; node = node.parent)
      path.push(node.symbol);
    return path.reverse();
  }

  /** The deepest node along `path` that exists. @param {number[]} path */
  find(path) {
    let node = /** @type {Node} */ (this);
    for (const symbol of path) {
      const child = node.children.find((candidate) => candidate.symbol === symbol);
      if (!child) break;
      node = child;
    }
    return node;
  }
}

class Tree {
  /**
   * @param {Scales} scales
   * @param {'self' | 'total' | null} climbs Null descends to callees. Otherwise the tree climbs to
   *     callers, carrying this weight of the stacks that it set out from.
   */
  constructor(scales, climbs) {
    this.scales = scales;
    this.climbs = climbs;
  }

  /** @param {Node} node @param {number} stack @param {number} origin */
  merge(node, stack, origin) {
    const { weights, other } = this.scales;
    const carried = this.climbs ?? 'total';
    node.stacks.push(stack);
    if (this.climbs) node.origins.push(origin);
    node.total += weights[carried][origin];
    if (stack === origin) node.self += weights.self[origin];
    if (!other) return;
    node.otherTotal += other[carried][origin];
    node.otherSelf += other.self[origin];
  }

  /** @param {Node} node */
  grow(node) {
    const { forest, weights, other } = this.scales;
    /** @type {Map<number, Node>} */
    const children = new Map();
    /** @param {number} stack @param {number} origin */
    const add = (stack, origin) => {
      const symbol = forest.symbol[stack];
      let child = children.get(symbol);
      if (!child) children.set(symbol, (child = new Node(this, node, symbol)));
      this.merge(child, stack, origin);
    };
    node.stacks.forEach((stack, i) => {
      if (this.climbs) {
        const next = node.symbol === NONE ? stack : forest.parent[stack];
        if (next !== 0) add(next, node.origins[i]);
        return;
      }
      for (let child = forest.firstChild[stack]; child !== 0; child = forest.nextSibling[child]) {
        if (weights.total[child] > 0 || other?.total[child]) add(child, child);
      }
    });
    return [...children.values()].sort((a, b) => b.total - a.total || a.symbol - b.symbol);
  }

  /** @param {number} symbol @param {(stack: number) => boolean} belongs */
  root(symbol, belongs) {
    const root = new Node(this, null, symbol);
    const stackCount = this.scales.forest.parent.length;
    for (let stack = 0; stack < stackCount; stack++) {
      if (belongs(stack)) this.merge(root, stack, stack);
    }
    return root;
  }
}

/** From the threads' first frames down. @param {Scales} scales */
export function topDown(scales) {
  return new Tree(scales, null).root(NONE, (stack) => stack === 0);
}

/** From the frames that were running up to their callers. @param {Scales} scales */
export function bottomUp(scales) {
  const { weights, other } = scales;
  const root = new Tree(scales, 'self').root(
    NONE,
    (stack) => weights.self[stack] > 0 || Boolean(other?.self[stack]),
  );
  root.self = weights.self[0];
  return root;
}

/**
 * Who calls `symbol` and what it calls. Under recursion these are the neighbours of its outermost
 * frame, so that each list adds up to no more than its total.
 * @param {Scales} scales @param {number} symbol
 */
export function neighbours(scales, symbol) {
  const { forest, weights } = scales;
  /** @param {number} stack */
  const belongs = (stack) =>
    forest.symbol[stack] === symbol && forest.outermost[stack] === 1 && weights.total[stack] > 0;
  return {
    callers: new Tree(scales, 'total').root(symbol, belongs).children,
    callees: new Tree(scales, null).root(symbol, belongs).children,
  };
}
