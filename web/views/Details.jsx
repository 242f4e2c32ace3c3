import { useMemo } from 'preact/hooks';
import { formatCount, formatShare } from '../data/format.js';
import { fileName } from '../data/lines.js';
import { isType } from '../data/recording.js';
import { symbolsPresent } from '../data/selection.js';
import { NONE, printable } from '../data/symbols.js';
import { neighbours } from '../data/tree.js';
import { usePage, useProfile } from '../page.js';
import { FullName, Name } from '../parts/Name.jsx';
import { Ranking, SidePanel } from '../parts/SidePanel.jsx';
import { Figures } from '../parts/Tooltip.jsx';

/** @param {{title: string, entries: {symbol: number, total: number}[], whole: number, first?: number}} props */
function Methods({ title, entries, whole, first }) {
  const { update } = usePage();
  const { format } = useProfile().selection.measure;
  return (
    <Ranking
      title={title}
      first={first}
      entries={entries}
      label={({ symbol }) => <Name symbol={symbol} short />}
      figure={({ total }) => format(total)}
      share={({ total }) => total / whole}
      onOpen={({ symbol }) => update({ method: symbol })}
    />
  );
}

/** With nothing selected, the panel offers the methods worth selecting. */
function Leaders() {
  const { symbols, matches } = usePage();
  const { selection } = useProfile();
  const entries = useMemo(() => {
    const weights = matches ? selection.bySymbol.total : selection.bySymbol.self;
    return symbolsPresent(selection)
      .filter(
        (symbol) => weights[symbol] > 0 && (matches ? matches[symbol] : !isType(symbols, symbol)),
      )
      .map((symbol) => ({ symbol, total: weights[symbol] }))
      .sort((a, b) => b.total - a.total);
  }, [selection, symbols, matches]);
  const title = matches ? 'Found, by total' : selection.measure.leaders;
  return <Methods title={title} entries={entries} whole={selection.total} first={24} />;
}

/** @param {{symbol: number, whole: number}} props */
function HotLines({ symbol, whole }) {
  const { update } = usePage();
  const { recording, selection, lines } = useProfile();
  const hot = lines.filter((line) => line.symbol === symbol && (line.total > 0 || line.hits));
  return (
    <Ranking
      title="Lines"
      entries={hot.sort((a, b) => b.total - a.total)}
      label={({ file, line }) => `${printable(fileName(recording.files[file].path))}:${line}`}
      figure={({ total }) => selection.measure.format(total)}
      share={({ total }) => total / whole}
      onOpen={({ file, line }) => update({ view: 'source', file, line })}
    />
  );
}

/** @param {{symbol: number}} props */
function Selected({ symbol }) {
  const { symbols } = usePage();
  const { selection } = useProfile();
  const { measure, bySymbol, countsBySymbol } = selection;
  const { callers, callees } = useMemo(() => neighbours(selection, symbol), [selection, symbol]);
  const figure = (/** @type {number} */ value) =>
    `${measure.format(value)} · ${formatShare(value, selection.total)}`;
  const total = bySymbol.total[symbol];
  /** @type {[string, string][]} */
  const figures = [['Total', figure(total)]];
  if (!isType(symbols, symbol)) figures.push(['Self', figure(bySymbol.self[symbol])]);
  if (measure.counts && countsBySymbol)
    figures.push([measure.counts, formatCount(countsBySymbol.self[symbol])]);
  return (
    <>
      <FullName symbol={symbol} />
      <Figures rows={figures} />
      <Methods
        title={isType(symbols, symbol) ? 'Made by' : 'Callers'}
        entries={callers}
        whole={total}
      />
      <Methods title="Callees" entries={callees} whole={total} />
      <HotLines symbol={symbol} whole={total} />
    </>
  );
}

/** The selected method with its callers, callees and lines. */
export function Details() {
  const { method } = usePage().state;
  return (
    <SidePanel>
      {method === NONE ? <Leaders /> : <Selected key={method} symbol={method} />}
    </SidePanel>
  );
}
