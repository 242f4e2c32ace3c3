import { useState } from 'preact/hooks';
import { formatCount } from '../data/format.js';
import { NONE } from '../data/symbols.js';
import { usePage } from '../page.js';

/** @import { ComponentChildren } from 'preact' */

/** @param {{children: ComponentChildren}} props */
export function SidePanel({ children }) {
  const { state, update } = usePage();
  return (
    <aside class="details" aria-label="Details">
      {state.method !== NONE && (
        <button
          class="close"
          aria-label="Clear the selection"
          title="Clear the selection (Esc)"
          onClick={() => update({ method: NONE })}
        >
          ×
        </button>
      )}
      {children}
    </aside>
  );
}

/**
 * A short list with bars, of which the rest is a click away. An empty one shows nothing.
 * @template Entry
 * @param {object} props
 * @param {string} props.title
 * @param {Entry[]} props.entries
 * @param {(entry: Entry) => ComponentChildren} props.label
 * @param {(entry: Entry) => ComponentChildren} props.figure
 * @param {(entry: Entry) => number} props.share
 * @param {(entry: Entry) => void} props.onOpen
 * @param {number} [props.first] How many are shown at first.
 */
export function Ranking({ title, entries, label, figure, share, onOpen, first = 8 }) {
  const [limit, setLimit] = useState(first);
  if (entries.length === 0) return null;
  return (
    <section class="ranking" aria-label={title}>
      <h3>{title}</h3>
      <ol>
        {entries.slice(0, limit).map((entry, place) => (
          <li key={place}>
            <button style={{ '--share': share(entry) || 0 }} onClick={() => onOpen(entry)}>
              <span class="label">{label(entry)}</span>
              <span class="figure">{figure(entry)}</span>
            </button>
          </li>
        ))}
      </ol>
      {entries.length > limit && (
        <button class="link" onClick={() => setLimit(limit + 100)}>
          {formatCount(entries.length - limit)} more
        </button>
      )}
    </section>
  );
}
