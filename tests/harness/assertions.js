// Assertions on measured numbers that say what was measured when they fail. NaN fails them all.
import assert from 'node:assert/strict';

export function assertNear(actual, expected, tolerance, what = 'the value') {
  const message = `${what} is ${actual}, not within ${tolerance} of ${expected}`;
  assert.ok(Math.abs(actual - expected) <= tolerance, message);
}

export function assertAtLeast(actual, least, what = 'the value') {
  assert.ok(actual >= least, `${what} is ${actual}, below ${least}`);
}

export function assertAtMost(actual, most, what = 'the value') {
  assert.ok(actual <= most, `${what} is ${actual}, above ${most}`);
}
