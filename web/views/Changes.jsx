// The parts of the page that compares two recordings.

import { useMemo } from 'preact/hooks';
import { foldForest, weigh } from '../data/forest.js';
import { formatGrowth, signed } from '../data/format.js';
import { NONE } from '../data/symbols.js';
import { FlamePane } from '../flame/FlamePane.jsx';
import { usePage } from '../page.js';
import { FullName, Name } from '../parts/Name.jsx';
import { Ranking, SidePanel } from '../parts/SidePanel.jsx';
import { nameColumn, numberColumn, Table, textColumn } from '../parts/Table.jsx';
import { Figures } from '../parts/Tooltip.jsx';

/** @import { Change, Comparison } from '../data/comparison.js' */
/** @import { Node } from '../data/tree.js' */

const LEGEND = [
  { key: 'grew', title: 'Grew' },
  { key: 'shrank', title: 'Shrank' },
  { key: 'same-box', title: 'About the same' },
];

/** A change below this part of the largest is not coloured. */
const FAINTEST = 0.08;

/** @param {Change} change */
const verdictOf = ({ before, after, significant, failed }) =>
  failed ? 'fails the gate' : !significant ? 'within noise' : after > before ? 'grew' : 'shrank';

/** @param {{change: Change, children: import('preact').ComponentChildren}} props */
export function Tinted({ change, children }) {
  return (
    <span class={!change.significant ? 'dim' : change.after > change.before ? 'grew' : 'shrank'}>
      {children}
    </span>
  );
}

/**
 * The deepest colour is the largest change in any method. Where all of them are noise it is twice
 * the noise of the whole, so that two runs of one program look pale.
 * @param {Comparison} comparison @param {boolean} showsBefore
 * @returns {import('../flame/Boxes.jsx').FlameStyle}
 */
function changeStyle({ about, format, changes, whole }, showsBefore) {
  const largest = changes.reduce(
    (most, row) => Math.max(most, row.significant ? Math.abs(row.after - row.before) : 0),
    0,
  );
  const deepest = largest || 2 * whole.noise || 1;
  const sides = (/** @type {Node} */ node) =>
    showsBefore ? [node.total, node.otherTotal] : [node.otherTotal, node.total];
  const changeOf = (/** @type {Node} */ node) => sides(node)[1] - sides(node)[0];
  return {
    rootTitle: `${about.title} ${showsBefore ? 'before' : 'after'}`,
    figure: ({ node }) => signed(changeOf(node), format),
    figures({ node }) {
      const [before, after] = sides(node);
      return [
        ['Before', format(before)],
        ['After', format(after)],
        ['Change', `${signed(after - before, format)} · ${formatGrowth(before, after)}`],
      ];
    },
    shade(node) {
      const depth = Math.min(1, Math.abs(changeOf(node)) / deepest);
      if (depth < FAINTEST) return { colour: 'same', strength: 1 };
      return { colour: changeOf(node) > 0 ? 'grew' : 'shrank', strength: 0.25 + 0.75 * depth };
    },
  };
}

/** @param {{comparison: Comparison, showsBefore: boolean}} props */
export function ChangeFlame({ comparison, showsBefore }) {
  const { fold } = usePage().state;
  const scales = useMemo(() => {
    const forest = fold
      ? foldForest(comparison.forest, comparison.symbols.category)
      : comparison.forest;
    const [before, after] = [weigh(forest, comparison.before), weigh(forest, comparison.after)];
    return { forest, weights: showsBefore ? before : after, other: showsBefore ? after : before };
  }, [comparison, fold, showsBefore]);
  const style = useMemo(() => changeStyle(comparison, showsBefore), [comparison, showsBefore]);
  return <FlamePane scales={scales} style={style} format={comparison.format} legend={LEGEND} />;
}

/** @param {Comparison} comparison */
function useFound({ changes }) {
  const { matches } = usePage();
  return useMemo(
    () => [...changes.keys()].filter((symbol) => matches?.[symbol] !== 0),
    [changes, matches],
  );
}

/** @param {{comparison: Comparison}} props */
export function ChangeTable({ comparison }) {
  const { state, update, symbols } = usePage();
  const { changes, format } = comparison;
  const changeOf = (/** @type {number} */ row) => changes[row].after - changes[row].before;
  /** @type {import('../parts/Table.jsx').Column<number>[]} */
  const columns = [
    {
      ...numberColumn('Change', changeOf, format),
      cell: (row) => <Tinted change={changes[row]}>{signed(changeOf(row), format)}</Tinted>,
    },
    {
      ...numberColumn(
        'Growth',
        (/** @type {number} */ row) => changeOf(row) / changes[row].before || 0,
        format,
      ),
      cell: (row) => (
        <Tinted change={changes[row]}>
          {formatGrowth(changes[row].before, changes[row].after)}
        </Tinted>
      ),
    },
    numberColumn('Self before', (row) => changes[row].before, format),
    numberColumn('Self after', (row) => changes[row].after, format),
    textColumn('Verdict', (row) => verdictOf(changes[row]), '120px'),
    nameColumn('Name', (row) => row, symbols),
  ];
  return (
    <Table
      name="Changes"
      columns={columns}
      rows={useFound(comparison)}
      sort="-Change"
      isSelected={(row) => row === state.method}
      onSelect={(method) => update({ method })}
      onOpen={(method) => update({ view: 'flame', method })}
    />
  );
}

/** @param {{comparison: Comparison}} props */
export function ChangePanel({ comparison }) {
  const { state, update } = usePage();
  const { changes, format } = comparison;
  const found = useFound(comparison);
  const significant = found.filter((row) => changes[row].significant);
  const sizeOf = (/** @type {number} */ row) => Math.abs(changes[row].after - changes[row].before);
  const largest = significant.reduce((most, row) => Math.max(most, sizeOf(row)), 0);
  const chosen = changes[state.method];
  return (
    <SidePanel>
      {state.method !== NONE && (
        <>
          <FullName symbol={state.method} />
          <Figures
            rows={[
              ['Self', `${format(chosen.before)} → ${format(chosen.after)}`],
              ['Total', `${format(chosen.beforeTotal)} → ${format(chosen.afterTotal)}`],
              ['Noise', `± ${format(chosen.noise)}`],
              ['Verdict', verdictOf(chosen)],
            ]}
          />
        </>
      )}
      <Ranking
        title="Changes beyond noise"
        first={24}
        entries={significant}
        label={(row) => <Name symbol={row} short />}
        figure={(row) => (
          <Tinted change={changes[row]}>
            {signed(changes[row].after - changes[row].before, format)}
          </Tinted>
        )}
        share={(row) => sizeOf(row) / largest}
        onOpen={(method) => update({ method })}
      />
      {significant.length === 0 && <p class="dim">Nothing changed by more than noise.</p>}
    </SidePanel>
  );
}
