import { useEffect, useMemo, useState } from 'preact/hooks';

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

/**
 * @typedef {object} Theme
 * @property {'light' | 'dark'} name
 * @property {(name: string) => string} get A variable of styles/theme.css, for painting a canvas.
 */

/**
 * Applies the theme that the reader chose, or else the system's.
 * @param {string} chosen
 * @returns {Theme}
 */
export function useTheme(chosen) {
  const [dark, setDark] = useState(systemIsDark.matches);
  useEffect(() => {
    const follow = () => setDark(systemIsDark.matches);
    systemIsDark.addEventListener('change', follow);
    return () => systemIsDark.removeEventListener('change', follow);
  }, []);
  const name = chosen === 'light' || chosen === 'dark' ? chosen : dark ? 'dark' : 'light';
  return useMemo(() => {
    document.documentElement.dataset.theme = name;
    const style = getComputedStyle(document.documentElement);
    /** @type {Record<string, string>} */
    const known = {};
    return {
      name,
      get: (variable) => (known[variable] ??= style.getPropertyValue(`--${variable}`).trim()),
    };
  }, [name]);
}
