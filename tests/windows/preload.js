// For `node --import`: test files get applicable.js in place of node:test.
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

const replacement = new URL('applicable.js', import.meta.url).href;

export function resolve(name, context, next) {
  const isReplaced = name === 'node:test' && context.parentURL !== replacement;
  return next(isReplaced ? replacement : name, context);
}

// The hook above runs on a thread of its own, which loads this file again.
if (isMainThread) register(import.meta.url);
