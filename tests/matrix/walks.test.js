// The stack walker alone, on the processor and C library of a cell. walks.c is the program.
import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';
import { assertAtLeast, succeed } from '../harness/index.js';
import { buildDir } from '../harness/paths.js';

async function walks(what) {
  const { stdout } = await succeed([path.join(buildDir, 'walks'), what]);
  return stdout.trimEnd().split('\n');
}

test("frames that are read from the code are those in the compiler's tables", async () => {
  const images = (await walks('paths')).map((line) => JSON.parse(line));
  assertAtLeast(images[0].agreed, 300, 'the calls compared in the program');
  for (const { differed } of images) assert.equal(differed, 0);
});

test('a blocked thread is walked from its sp and pc alone', async () => {
  const calls = ['read', 'poll', 'usleep', '', 'pthread_cond_'];
  const stacks = await walks('blocked');
  assert.equal(stacks.length, calls.length);
  calls.forEach((call, i) =>
    assert.match(stacks[i], RegExp(`;thread_body;call_block;block;${call}`)),
  );
});

test('a stack goes through a signal handler', async () => {
  assert.match((await walks('signal'))[0], /;main;raise_signal;raise;.*;handle$/);
});
