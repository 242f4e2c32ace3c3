import { useLayoutEffect, useRef } from 'preact/hooks';

/**
 * A canvas that is sharp on any screen, and is painted again when `paint` or its size changes.
 * @param {{width: number, height: number, paint: (context: CanvasRenderingContext2D) => void}} props
 */
export function Canvas({ width, height, paint }) {
  const ref = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  const scale = devicePixelRatio;
  useLayoutEffect(() => {
    const canvas = ref.current;
    const context = canvas?.getContext('2d');
    if (!canvas || !context || width <= 0 || height <= 0) return;
    canvas.width = Math.round(width * scale);
    canvas.height = Math.round(height * scale);
    context.scale(scale, scale);
    context.textBaseline = 'middle';
    paint(context);
  }, [width, height, scale, paint]);
  return <canvas ref={ref} style={{ width: `${width}px`, height: `${height}px` }} />;
}

/**
 * As much of `text` as fits in `room`, in the context's font.
 * @param {CanvasRenderingContext2D} context @param {string} text @param {number} room
 */
export function fitText(context, text, room) {
  const width = context.measureText(text).width;
  if (width <= room) return text;
  for (let length = Math.floor((text.length * room) / width) - 1; length > 1; length--) {
    const cut = `${text.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…`;
    if (context.measureText(cut).width <= room) return cut;
  }
  return '';
}

/** Where a pointer is inside the element that listens to it. @param {MouseEvent} event */
export function pointerAt(event) {
  const { left, top } = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}
