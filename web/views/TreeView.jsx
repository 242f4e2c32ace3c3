import { useMemo, useState } from 'preact/hooks';
import { formatCount } from '../data/format.js';
import { useTree } from '../flame/FlamePane.jsx';
import { usePage, useProfile } from '../page.js';
import { Name } from '../parts/Name.jsx';
import { numberColumn, shareColumn, Table } from '../parts/Table.jsx';
import { Details } from './Details.jsx';
import { countOf, isInlined } from './FlameView.jsx';

/** @import { Node } from '../data/tree.js' */
/** @import { Column } from '../parts/Table.jsx' */

/** Nodes with at least this share of the whole are open until the reader closes them. */
const OPEN_SHARE = 0.1;
const INDENT = 12;
/** Room for a name beyond its indent. */
const NAME_WIDTH = 360;

/** @param {Node} root @param {(node: Node) => boolean} isOpen */
function openRows(root, isOpen) {
  const rows = [];
  const waiting = [...root.children].reverse();
  for (let node = waiting.pop(); node; node = waiting.pop()) {
    rows.push(node);
    if (!isOpen(node)) continue;
    for (let i = node.children.length - 1; i >= 0; i--) waiting.push(node.children[i]);
  }
  return rows;
}

/** @param {{root: Node}} props */
function CallTree({ root }) {
  const { state, update } = usePage();
  const { recording, selection } = useProfile();
  const { measure, total } = selection;
  const [toggled, setToggled] = useState(/** @type {Map<Node, boolean>} */ (new Map()));
  const [current, setCurrent] = useState(/** @type {Node | null} */ (null));
  /** @param {Node} node */
  const isOpen = (node) =>
    node.children.length > 0 &&
    (toggled.get(node) ?? (!state.invert && node.total >= total * OPEN_SHARE));
  const rows = useMemo(() => openRows(root, isOpen), [root, toggled]);
  /** @param {Node} node @param {boolean} open */
  const setOpen = (node, open) => setToggled(new Map(toggled).set(node, open));
  /** @param {Node} node */
  const select = (node) => {
    setCurrent(node);
    update({ method: node.symbol });
  };
  /** @param {KeyboardEvent} event @param {Node} node */
  const onKey = (event, node) => {
    if (event.key === 'ArrowRight' && isOpen(node)) select(node.children[0]);
    else if (event.key === 'ArrowRight') setOpen(node, true);
    else if (event.key === 'ArrowLeft' && isOpen(node)) setOpen(node, false);
    else if (event.key === 'ArrowLeft' && node.parent?.parent) select(node.parent);
    else return;
    event.preventDefault();
  };

  const deepest = rows.reduce((most, node) => Math.max(most, node.depth), 0);
  /** @type {Column<Node>[]} */
  const columns = [
    shareColumn('Total', (node) => node.total, measure.format, total),
    shareColumn('Self', (node) => node.self, measure.format, total),
    ...(measure.counts
      ? [
          numberColumn(
            measure.counts,
            (/** @type {Node} */ node) => countOf(selection, node),
            formatCount,
          ),
        ]
      : []),
    {
      title: 'Method',
      width: `minmax(${deepest * INDENT + NAME_WIDTH}px, 1fr)`,
      cell: (node) => (
        <span class="branch" style={{ paddingLeft: `${(node.depth - 1) * INDENT}px` }}>
          <span class="twisty" onClick={() => setOpen(node, !isOpen(node))} />
          <Name symbol={node.symbol} />
          {isInlined(recording, node) && <i class="inlined">inlined</i>}
        </span>
      ),
    },
  ];
  const selected =
    current?.symbol === state.method && current.tree === root.tree
      ? current
      : rows.find((node) => node.symbol === state.method);
  return (
    <Table
      name="Call tree"
      columns={columns}
      rows={rows}
      isSelected={(node) => node === selected}
      onSelect={select}
      onOpen={(node) => setOpen(node, !isOpen(node))}
      onKey={onKey}
      attributes={(node) => ({
        'aria-level': node.depth,
        'aria-expanded': node.children.length > 0 ? isOpen(node) : undefined,
      })}
    />
  );
}

export function TreeView() {
  const root = useTree(useProfile().selection);
  return (
    <div class="split">
      <CallTree root={root} />
      <Details />
    </div>
  );
}
