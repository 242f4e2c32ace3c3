import { useCallback, useLayoutEffect, useState } from 'preact/hooks';
import { NONE } from '../data/symbols.js';
import { usePage } from '../page.js';
import { Canvas, pointerAt } from '../parts/Canvas.jsx';
import { FullName } from '../parts/Name.jsx';
import { Figures, Tooltip } from '../parts/Tooltip.jsx';
import { reveal } from '../parts/viewport.js';
import { boxAt, ROW_HEIGHT, stepFrom } from './layout.js';
import { paintFlame } from './paint.js';

/** @import { Box, Layout } from './layout.js' */

/**
 * @typedef {object} FlameStyle What a graph says about its boxes. Keep it the same object between renders.
 * @property {string} rootTitle
 * @property {(box: Box) => string} figure Written at the right end of a wide box.
 * @property {(box: Box) => [string, string][]} figures For the tooltip.
 * @property {(node: import('../data/tree.js').Node) => import('./paint.js').Shade} [shade] By default, its category's.
 * @property {(node: import('../data/tree.js').Node) => boolean} [isInlined]
 */

/** @param {{box: Box, class: string}} props */
function Outline({ box, class: className }) {
  const style = {
    left: `${Math.round(box.x)}px`,
    top: `${box.node.depth * ROW_HEIGHT}px`,
    width: `${Math.max(2, Math.round(box.width) - 1)}px`,
    height: `${ROW_HEIGHT - 1}px`,
  };
  return <div class={className} style={style} />;
}

/** @param {{box: Box, style: FlameStyle}} props */
function BoxText({ box, style }) {
  const { node } = box;
  return (
    <>
      {node.symbol === NONE ? (
        <b>{style.rootTitle}</b>
      ) : (
        <FullName symbol={node.symbol} inlined={style.isInlined?.(node)} />
      )}
      <Figures rows={style.figures(box)} />
    </>
  );
}

/**
 * Rows of frames that can be pointed at, clicked, and walked with the arrow keys.
 * @param {object} props
 * @param {string} props.name
 * @param {ReturnType<typeof import('../parts/viewport.js').useViewport>} props.viewport
 * @param {Layout} props.layout for the viewport's width
 * @param {FlameStyle} props.style
 * @param {(box: Box) => void} props.onOpen
 */
export function Boxes({ name, viewport, layout, style, onOpen }) {
  const { state, update, symbols, matches, theme } = usePage();
  const { ref, width, height, top } = viewport;
  const { rows, slivers, focus } = layout;
  const [hover, setHover] = useState(/** @type {{box: Box, event: MouseEvent} | null} */ (null));
  const [stepped, setStepped] = useState(/** @type {Box | null} */ (null));
  const cursor = stepped && rows[stepped.node.depth]?.includes(stepped) ? stepped : rows[focus][0];
  const selected = state.method;
  const paint = useCallback(
    (/** @type {CanvasRenderingContext2D} */ context) =>
      paintFlame(context, { layout, style, selected, symbols, matches, theme }, top, height),
    [layout, style, selected, symbols, matches, theme, top, height],
  );
  useLayoutEffect(() => setHover(null), [layout, top]);

  /** @param {MouseEvent} event */
  const boxUnder = (event) => boxAt(rows, pointerAt(event));
  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => {
    const next = stepFrom(rows, cursor, event.key);
    if (event.key === 'Enter') onOpen(cursor);
    if (event.key === 'Backspace' && focus > 0) onOpen(rows[focus - 1][0]);
    if (!next) return;
    event.preventDefault();
    setStepped(next);
    update({ method: next.node.symbol });
    reveal(ref.current, next.node.depth * ROW_HEIGHT, (next.node.depth + 1) * ROW_HEIGHT);
  };
  return (
    <div
      class="flame"
      role="application"
      aria-label={name}
      tabIndex={0}
      ref={ref}
      onKeyDown={onKeyDown}
    >
      <div
        class={hover ? 'sheet pointing' : 'sheet'}
        style={{
          height: `${Math.max(height, Math.max(rows.length, slivers.length) * ROW_HEIGHT)}px`,
        }}
        onPointerMove={(event) => {
          const box = boxUnder(event);
          setHover(box ? { box, event } : null);
        }}
        onPointerLeave={() => setHover(null)}
        onClick={(event) => {
          const box = boxUnder(event);
          if (box) onOpen(box);
        }}
      >
        <Canvas width={width} height={height} paint={paint} />
        {hover && <Outline box={hover.box} class="outline" />}
        {cursor === stepped && <Outline box={cursor} class="outline cursor" />}
        {rows[0][0].node.total === 0 && <p class="empty">Nothing matches the filters.</p>}
      </div>
      <p class="spoken" role="status">
        {symbols.name[cursor.node.symbol] ?? style.rootTitle}, {style.figure(cursor)}
      </p>
      {hover && (
        <Tooltip at={hover.event}>
          <BoxText box={hover.box} style={style} />
        </Tooltip>
      )}
    </div>
  );
}
