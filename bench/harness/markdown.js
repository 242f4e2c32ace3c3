// Prints results as Markdown, ready for the docs.

export function printHeading(title, method) {
  console.log(`\n### ${title}\n${method ? `\n${method}\n` : ''}`);
}

/** Prints a table from an array of headers and an array of rows of cells. */
export function printTable(headers, rows) {
  const cells = [headers, ...rows].map((row) => row.map((c) => String(c).replaceAll('|', '\\|')));
  const widths = headers.map((_, i) => Math.max(3, ...cells.map((row) => row[i].length)));
  cells.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  for (const row of cells) console.log(`| ${row.map((c, i) => c.padEnd(widths[i])).join(' | ')} |`);
  console.log();
}

/** An estimate as `12.3 ms (11.9 to 12.8)`. */
export function formatEstimate({ median, low, high }, unit = '', digits = 1) {
  return `${median.toFixed(digits)}${unit} (${low.toFixed(digits)} to ${high.toFixed(digits)})`;
}

/** A ratio's estimate as `1.02× (1.01 to 1.04)`. */
export const formatRatio = (estimate) => formatEstimate(estimate, '×', 2);

/** Whether a number, or an estimate's median, is at most the limit, and whether that is certain. */
export function verdict(measured, limit) {
  const met = (measured.median ?? measured) <= limit;
  const uncertain = measured.low <= limit && measured.high > limit;
  return `${met ? 'met' : '**missed**'}${uncertain ? ', within noise' : ''}`;
}
