// Measures variants of one job in turn, so that drift in the machine's speed hits them all alike.

// The fewest for which the median has a 95% interval.
const LEAST_ROUNDS = 6;

/**
 * Runs every variant once a round and returns `{name: [what it returned in each round]}`.
 * `variants` is `{name: async () => measurement}`. There are `rounds` rounds, or fewer (but six) if
 * the next would pass `budgetSeconds`; ROUNDS in the environment overrides both. With `warmUp`, the
 * first variant runs once beforehand to fill the file cache.
 */
export async function interleave(variants, { rounds = 11, budgetSeconds, warmUp = true } = {}) {
  const names = Object.keys(variants);
  const results = Object.fromEntries(names.map((name) => [name, []]));
  const forced = Number(process.env.ROUNDS);
  if (warmUp) await variants[names[0]]();
  const began = performance.now();
  for (let done = 0; done < (forced || rounds); done++) {
    const secondsAfterNext = ((performance.now() - began) / 1000 / done) * (done + 1);
    if (!forced && done >= LEAST_ROUNDS && secondsAfterNext > budgetSeconds) break;
    for (const name of orderOfRound(names, done)) results[name].push(await variants[name]());
  }
  return results;
}

/** Rotates and reverses, so that no variant keeps its place or the one it follows. */
function orderOfRound(names, round) {
  const shift = Math.floor(round / 2) % names.length;
  const rotated = [...names.slice(shift), ...names.slice(0, shift)];
  return round % 2 ? rotated.reverse() : rotated;
}
