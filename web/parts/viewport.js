import { useLayoutEffect, useRef, useState } from 'preact/hooks';

/** The size and scroll position of the element that is given `ref`, kept up to date. */
export function useViewport() {
  const ref = useRef(/** @type {HTMLDivElement | null} */ (null));
  const [box, setBox] = useState({ width: 0, height: 0, top: 0 });
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return undefined;
    const measure = () => {
      const { clientWidth: width, clientHeight: height, scrollTop: top } = element;
      setBox((old) =>
        old.width === width && old.height === height && old.top === top
          ? old
          : { width, height, top },
      );
    };
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener('scroll', measure);
    measure();
    return () => {
      observer.disconnect();
      element.removeEventListener('scroll', measure);
    };
  }, []);
  return { ref, ...box };
}

/**
 * Scrolls just enough to show the band from `top` to `bottom`.
 * @param {HTMLElement | null} element @param {number} top @param {number} bottom
 */
export function reveal(element, top, bottom) {
  if (!element) return;
  element.scrollTop = Math.min(top, Math.max(element.scrollTop, bottom - element.clientHeight));
}
