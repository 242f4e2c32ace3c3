// Where the boxes of a flame graph go.

/** @import { Node } from '../data/tree.js' */
/** @typedef {{node: Node, x: number, width: number}} Box */

/**
 * @typedef {object} Layout
 * @property {Box[][]} rows By depth, each from the left.
 * @property {Box[][]} slivers Each stands for the children of its node that are too narrow for boxes.
 * @property {number} focus The last row that is there only to lead to the zoomed frame, or holds it.
 */

export const ROW_HEIGHT = 20;

/** Narrower nodes are not grown at all, which keeps zooming quick on any recording. */
const NARROWEST = 1.5;

/**
 * The heaviest on the left, with `focus` and its ancestors at full width.
 * @param {Node} focus @param {number} width
 * @returns {Layout}
 */
export function layOut(focus, width) {
  /** @type {Box[][]} */
  const rows = [];
  /** @type {Box[][]} */
  const slivers = [];
  for (let node = /** @type {Node | null} */ (focus); node; node = node.parent)
    rows[node.depth] = [{ node, x: 0, width }];
  const scale = focus.total > 0 ? width / focus.total : 0;
  for (let depth = focus.depth; rows[depth]; depth++) {
    for (const box of rows[depth]) {
      let x = box.x;
      let rest = 0;
      for (const node of box.node.children) {
        const wide = node.total * scale;
        if (wide < NARROWEST) {
          rest += wide;
          continue;
        }
        (rows[depth + 1] ??= []).push({ node, x, width: wide });
        x += wide;
      }
      if (rest >= 0.5) (slivers[depth + 1] ??= []).push({ node: box.node, x, width: rest });
    }
  }
  return { rows, slivers, focus: focus.depth };
}

/**
 * In the order given, with neighbours joined for as long as they share their callers.
 * @param {Node} root of a tree that holds all the stacks
 * @param {import('../data/forest.js').Forest} forest
 * @param {Uint32Array} stacks one for each pixel
 * @returns {Layout}
 */
export function layOutInOrder(root, { parent, symbol, into }, stacks) {
  /** @type {Box[][]} */
  const rows = [[{ node: root, x: 0, width: stacks.length }]];
  /** @type {Map<number, Node>} */
  const known = new Map();
  /** @param {number} stack */
  const nodeOf = (stack) => {
    const path = [];
    for (let at = into[stack]; at !== 0; at = parent[at]) path.push(symbol[at]);
    return root.find(path.reverse());
  };
  stacks.forEach((stack, x) => {
    const leaf = known.get(stack) ?? nodeOf(stack);
    known.set(stack, leaf);
    for (let node = leaf; node.parent; node = node.parent) {
      const row = (rows[node.depth] ??= []);
      const last = row.at(-1);
      if (last?.node === node && last.x + last.width === x) last.width++;
      else row.push({ node, x, width: 1 });
    }
  });
  return { rows, slivers: [], focus: 0 };
}

/** @param {Box[][]} rows @param {{x: number, y: number}} point */
export function boxAt(rows, { x, y }) {
  return rows[Math.floor(y / ROW_HEIGHT)]?.find((box) => x >= box.x && x < box.x + box.width);
}

/**
 * The box that an arrow key leads to from `box`; undefined for any other key.
 * @param {Box[][]} rows @param {Box} box @param {string} key
 */
export function stepFrom(rows, box, key) {
  const { depth } = box.node;
  const column = rows[depth].indexOf(box);
  const overlaps = (/** @type {Box} */ { x, width }) =>
    Math.min(x + width, box.x + box.width) - Math.max(x, box.x) > 0.5;
  /** @type {Record<string, Box | undefined>} */
  const steps = {
    ArrowUp: rows[depth - 1]?.find(overlaps),
    ArrowDown: rows[depth + 1]?.find(overlaps),
    ArrowLeft: rows[depth][column - 1],
    ArrowRight: rows[depth][column + 1],
  };
  return Object.hasOwn(steps, key) ? (steps[key] ?? box) : undefined;
}
