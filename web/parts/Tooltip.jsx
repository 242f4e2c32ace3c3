import { useLayoutEffect, useRef } from 'preact/hooks';

const GAP = 14;

/**
 * Follows the pointer, and stays inside the window.
 * @param {{at: {clientX: number, clientY: number}, children: import('preact').ComponentChildren}} props
 */
export function Tooltip({ at, children }) {
  const ref = useRef(/** @type {HTMLDivElement | null} */ (null));
  useLayoutEffect(() => {
    if (!ref.current) return;
    const { offsetWidth: width, offsetHeight: height, style } = ref.current;
    const below = at.clientY + GAP + height < innerHeight;
    style.left = `${Math.max(0, Math.min(at.clientX + GAP, innerWidth - width - GAP))}px`;
    style.top = `${below ? at.clientY + GAP : Math.max(0, at.clientY - GAP - height)}px`;
  });
  return (
    <div class="tooltip" role="tooltip" ref={ref}>
      {children}
    </div>
  );
}

/** @param {{rows: [string, string][]}} props */
export function Figures({ rows }) {
  return (
    <dl class="figures">
      {rows.map(([title, value]) => (
        <div key={title}>
          <dt>{title}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
