// The kinds of recording that are kept, and the views whose answers are kept beside each.

export const KINDS = {
  cpu: { flags: ['--mode', 'cpu'], views: ['top', 'tree', 'callers', 'threads', 'lines'] },
  wall: { flags: ['--mode', 'wall'], views: ['top', 'threads', 'states'] },
  timeline: {
    flags: ['--mode', 'timeline'],
    views: ['top', 'locks', 'exceptions', 'jit', 'gc', 'allocations', 'findings'],
  },
  trace: { flags: ['--mode', 'trace'], views: ['top', 'tree'] },
  lines: { flags: ['--mode', 'lines'], views: ['lines'] },
  memory: { flags: ['--mode', 'memory'], views: ['allocations', 'gc'] },
  exact: { flags: ['--mode', 'memory', '--exact', '--census'], views: ['allocations', 'census'] },
  snapshot: { views: ['heap', 'roots --type Kept.Entry'] },
};

/** What is kept of a view's JSON: its first rows, and enough of the rest to show a loss. */
export function digest({ meta, rows }) {
  const sums = {};
  for (const row of rows)
    for (const [field, value] of Object.entries(row))
      if (typeof value === 'number') sums[field] = (sums[field] ?? 0) + value;
  // Notes are prose, which may be reworded.
  return {
    meta: { ...meta, notes: undefined },
    rowCount: rows.length,
    sums,
    rows: rows.slice(0, 2),
  };
}
