import { useLayoutEffect, useMemo } from 'preact/hooks';
import { usePage } from '../page.js';
import { reveal, useViewport } from '../parts/viewport.js';
import { Boxes } from './Boxes.jsx';
import { layOut, ROW_HEIGHT } from './layout.js';

/** Rows brought into sight above and below the frame that was zoomed to. */
const ROWS_ABOVE = 3;
const ROWS_BELOW = 8;

/**
 * A flame graph that hangs from its root. A click zooms to a frame and selects its method.
 * @param {object} props
 * @param {import('../data/tree.js').Node} props.root
 * @param {import('./Boxes.jsx').FlameStyle} props.style
 * @param {string} [props.opens] Makes this a preview, whose clicks lead to that view.
 */
export function Flame({ root, style, opens }) {
  const { state, update } = usePage();
  const viewport = useViewport();
  const { ref, width } = viewport;
  const zoom = opens ? '' : state.zoom;
  const layout = useMemo(
    () => layOut(root.find(zoom ? zoom.split('.').map(Number) : []), width),
    [root, zoom, width],
  );
  useLayoutEffect(() => {
    reveal(
      ref.current,
      (layout.focus - ROWS_ABOVE) * ROW_HEIGHT,
      (layout.focus + ROWS_BELOW) * ROW_HEIGHT,
    );
  }, [layout, ref]);
  /** @param {import('./layout.js').Box} box */
  const zoomTo = ({ node }) =>
    update({
      zoom: node.path.join('.'),
      method: node.symbol,
      ...(opens && { view: opens, invert: false }),
    });
  return (
    <Boxes name="Flame graph" viewport={viewport} layout={layout} style={style} onOpen={zoomTo} />
  );
}
