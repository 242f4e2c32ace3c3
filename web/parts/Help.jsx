import { SWITCHES } from './controls.jsx';

const KEYS = [
  ['1 … 9', 'Open a view'],
  ['/', 'Search names'],
  ...Object.values(SWITCHES).map(({ key, help }) => [key, help]),
  ['← ↑ ↓ →', 'Move among frames or rows; on the strip of time, move, narrow or widen the range'],
  ['Enter', 'Zoom to the frame, or open the row'],
  ['Backspace', 'Zoom out by one frame'],
  ['Esc', 'Clear the search, then the zoom and selection, then the range, then the thread'],
  ['t', 'Light or dark'],
];

/** @param {{dialog: import('preact').RefObject<HTMLDialogElement | null>}} props */
export function Help({ dialog }) {
  return (
    <dialog class="help" aria-label="Keys" ref={dialog} onClick={() => dialog.current?.close()}>
      <h2>Keys</h2>
      <dl>
        {KEYS.map(([keys, meaning]) => (
          <div key={keys}>
            <dt>
              <kbd>{keys}</kbd>
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
      <p class="dim">
        The address holds what you see: copy it to share this view, and go back to undo.
      </p>
    </dialog>
  );
}
