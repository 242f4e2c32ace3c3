// node:test without the tests that cannot apply under Wine. Each is named, with its reason.
import * as original from 'node:test';
import { runtime } from '../harness/programs.js';

const LEFT_OUT = [
  [/mode on the timer clock/, 'Windows has one clock'],
  [/^the runtime's own threads/, 'their true times come from /proc'],
  [/^threads that are brief/, 'processor time moves in steps of 10 ms'],
  [/\.NET 8/, 'matrix/windows-modes has the other runtimes'],
  [/(each|an) attach/, 'matrix/windows-command attaches'],
  [/single-file|ReadyToRun code|a precompiled assembly/, 'the SDK builds that for Linux'],
  [/^left to itself|^without the data/, 'it starts the program through env'],
];
if (runtime().word === 4) {
  LEFT_OUT.push(
    [/server GC/, 'the 32-bit runtime has none'],
    [/^a tail call's target/, 'the 32-bit JIT makes few tail calls'],
    [/^a stack goes through (that library|libc)/, 'no table leads out of that 32-bit code'],
  );
}

const onlyApplicable =
  (declare) =>
  (name, ...rest) => {
    const reason = LEFT_OUT.find(([pattern]) => pattern.test(name))?.[1];
    if (reason) console.log(`not under Wine, since ${reason}: ${name}`);
    else return declare(name, ...rest);
  };

export const test = onlyApplicable(original.test);
export const describe = onlyApplicable(original.describe);
export default test;
